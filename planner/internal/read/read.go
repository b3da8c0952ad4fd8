// Package read asks the clusters for their states, and their meters for the use of GPUs. Start reading at [Readers.All].
// While Dayahead steers, a cluster that does not answer holds up the others for a whole time-out only once: see hang.go.
package read

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"dayahead/model"
	"dayahead/planner/internal/adapter"
	"dayahead/planner/internal/panics"
	"dayahead/planner/internal/settings"
	"dayahead/planner/internal/times"
)

// Readers reads all clusters at once. It is not safe for concurrent use.
type Readers struct {
	config   *settings.Config
	clusters adapter.Clusters
	// hangs has the clusters whose last read hung, by name.
	hangs map[string]*hang
}

// New returns the readers of some clusters. It reads nothing yet.
func New(config *settings.Config, clusters adapter.Clusters) *Readers {
	return &Readers{config, clusters, map[string]*hang{}}
}

// All returns the states of the clusters that could be read, each under its configured name, and why the others could not.
// endedSince gives, for a cluster, from when on its ended jobs are wanted; a zero time asks for none.
// began is when the step began by the machine's clock. Every read fails if that clock has been set since.
func (r *Readers) All(ctx context.Context, began time.Time, endedSince func(cluster string) time.Time) (states []model.State, failed []model.LeftAlone) {
	reads := make([]*clusterRead, len(r.clusters))
	for i := range r.clusters {
		reads[i] = r.beginRead(ctx, &r.clusters[i], endedSince(r.clusters[i].Name))
	}
	r.awaitReads(reads)
	errClock := times.CheckClock(began)
	for i, cluster := range r.clusters {
		if err := cmp.Or(reads[i].err, errClock); err != nil {
			failed = append(failed, model.LeftAlone{Kind: "cluster", ID: cluster.Name, Reason: err.Error()})
			continue
		}
		reads[i].state.Cluster = cluster.Name
		states = append(states, reads[i].state)
	}
	return states, failed
}

// Hung returns an error for a cluster whose last read hung, and otherwise nil.
func (r *Readers) Hung(cluster string) error {
	if h := r.hangs[cluster]; h != nil {
		return h.err()
	}
	return nil
}

// readCluster reads one cluster. If a read with ended jobs fails, it tries again without them, since a cycle can do without the accounting.
func (r *Readers) readCluster(ctx context.Context, reader adapter.Reader, since time.Time) (model.State, error) {
	state, err := r.readOnce(ctx, reader, since)
	if err == nil || ctx.Err() != nil || since.IsZero() {
		return state, err
	}
	state, errRetry := r.readOnce(ctx, reader, time.Time{})
	if errRetry != nil {
		return model.State{}, err
	}
	state.Warnings = append(slices.Clip(state.Warnings), fmt.Sprintf("it was read without its ended jobs, after a read with them failed: %v", err))
	state.Unaccounted = true // Ended jobs were asked for, and may be missing.
	return state, nil
}

// readOnce calls a reader under the read_timeout, and turns a panic into an error.
func (r *Readers) readOnce(ctx context.Context, reader adapter.Reader, since time.Time) (state model.State, err error) {
	ctx, cancel := context.WithTimeout(ctx, time.Duration(r.config.ReadTimeout))
	defer cancel()
	err = panics.Catch(func() (err error) {
		state, err = reader.Read(ctx, since)
		return err
	})
	if err != nil && errors.Is(ctx.Err(), context.DeadlineExceeded) {
		err = fmt.Errorf("no answer within the read_timeout of %s: %w", r.config.ReadTimeout, err)
	}
	return state, err
}
