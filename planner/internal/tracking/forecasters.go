package tracking

import (
	"bytes"
	"encoding/gob"
	"fmt"
	"sync"

	"dayahead/internal/outlook"
)

// Forecasters has each cluster's forecaster of starts. The zero value is empty. It is safe for concurrent use.
type Forecasters struct {
	mu        sync.Mutex
	byCluster map[string]*outlook.Forecaster
}

// For returns a cluster's forecaster, which is new if the cluster had none.
func (f *Forecasters) For(cluster string) *outlook.Forecaster {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.byCluster == nil {
		f.byCluster = map[string]*outlook.Forecaster{}
	}
	if f.byCluster[cluster] == nil {
		f.byCluster[cluster] = new(outlook.Forecaster)
	}
	return f.byCluster[cluster]
}

// encode returns all that the forecasters have learned. The result is never nil.
func (f *Forecasters) encode() ([]byte, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	var data bytes.Buffer
	err := gob.NewEncoder(&data).Encode(f.byCluster)
	return data.Bytes(), err
}

// decode replaces the forecasters by those that encode has saved. After an error they are unchanged.
func (f *Forecasters) decode(data []byte) error {
	var byCluster map[string]*outlook.Forecaster
	if err := gob.NewDecoder(bytes.NewReader(data)).Decode(&byCluster); err != nil {
		return fmt.Errorf("what the forecasts of starts had learned cannot be used (%w), and is learned again from ended jobs", err)
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	f.byCluster = byCluster
	return nil
}
