package read

import (
	"context"
	"fmt"
	"time"

	"dayahead/model"
	"dayahead/planner/internal/adapter"
)

// clusterRead is one read of one cluster, in its own goroutine. The other fields may be used once done is closed.
type clusterRead struct {
	done  chan struct{}
	state model.State
	err   error
	took  time.Duration
}

func (read *clusterRead) ended() bool {
	select {
	case <-read.done:
		return true
	default:
		return false
	}
}

// hung reports whether a read failed so slowly that the cluster counts as not answering.
func (read *clusterRead) hung() bool { return read.err != nil && read.took >= adapter.HungAfter }

// hang records that a cluster's last read hung. Later steps wait only briefly for that cluster, so that the others are steered on time.
type hang struct {
	cause error
	// background is a read that an earlier step stopped waiting for, or nil.
	background *clusterRead
}

func (h *hang) err() error { return fmt.Errorf("it still does not answer: %w", h.cause) }

// beginRead starts a read of a cluster. It starts none, and returns nil, while an earlier read still runs in the background.
func (r *Readers) beginRead(ctx context.Context, c *adapter.Cluster, since time.Time) *clusterRead {
	if h := r.hangs[c.Name]; h != nil && h.background != nil {
		if !h.background.ended() {
			return nil
		}
		r.noteRead(c.Name, h.background)
	}
	read := &clusterRead{done: make(chan struct{})}
	began := time.Now()
	go func() {
		defer close(read.done)
		read.state, read.err = r.readCluster(ctx, c.Reader, since)
		read.took = time.Since(began)
	}()
	return read
}

// noteRead records whether a finished read hung. A hang is kept only if Dayahead steers and has several clusters,
// since its only purpose is to steer the other clusters on time.
func (r *Readers) noteRead(cluster string, read *clusterRead) {
	delete(r.hangs, cluster)
	if read.hung() && r.clusters.AnySteered() && len(r.clusters) > 1 {
		r.hangs[cluster] = &hang{cause: read.err}
	}
}

// awaitReads waits for the reads, which are in the order of the clusters. For the hung clusters it waits only until adapter.HungAfter
// has passed. A read that has not ended by then goes on in the background, and is replaced in reads by a failed one.
func (r *Readers) awaitReads(reads []*clusterRead) {
	deadline := time.NewTimer(adapter.HungAfter)
	defer deadline.Stop()
	var hung []int
	for i, c := range r.clusters {
		if r.hangs[c.Name] != nil {
			hung = append(hung, i)
			continue
		}
		<-reads[i].done
		r.noteRead(c.Name, reads[i])
	}
	for _, i := range hung {
		name, read := r.clusters[i].Name, reads[i]
		if read != nil {
			select {
			case <-read.done:
			case <-deadline.C:
				deadline.Reset(0) // The time is up for the other hung clusters too.
			}
			if read.ended() {
				r.noteRead(name, read)
				continue
			}
			r.hangs[name].background = read
		}
		reads[i] = &clusterRead{err: r.hangs[name].err()}
	}
}
