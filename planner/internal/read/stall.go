package read

import (
	"context"
	"fmt"
	"time"

	"dayahead/model"
	"dayahead/planner/internal/adapter"
)

// reading is a read of one cluster. The rest is set once done is closed.
type reading struct {
	done  chan struct{}
	state model.State
	err   error
	took  time.Duration
}

func (read *reading) ended() bool {
	select {
	case <-read.done:
		return true
	default:
		return false
	}
}

func (read *reading) hung() bool { return read.err != nil && read.took >= adapter.Hangs }

// stall is a cluster whose last read hung. Steps do not wait for it again, so that the others are steered on time.
type stall struct {
	cause error
	// probe is a read that a step has left running, or nil.
	probe *reading
}

func (s *stall) err() error { return fmt.Errorf("it still does not answer: %w", s.cause) }

// beginRead returns nil while an earlier read of the cluster runs on.
func (r *Readers) beginRead(ctx context.Context, c *adapter.Cluster, since time.Time) *reading {
	if s := r.stalls[c.Name]; s != nil && s.probe != nil {
		if !s.probe.ended() {
			return nil
		}
		r.noteRead(c.Name, s.probe)
	}
	read, began := &reading{done: make(chan struct{})}, time.Now()
	go func() {
		defer close(read.done)
		read.state, read.err = r.readCluster(ctx, c.Reader, since)
		read.took = time.Since(began)
	}()
	return read
}

func (r *Readers) noteRead(cluster string, read *reading) {
	if delete(r.stalls, cluster); read.hung() && r.clusters.AnySteered() && len(r.clusters) > 1 {
		r.stalls[cluster] = &stall{cause: read.err}
	}
}

// awaitReads waits for the reads, by cluster, and replaces those of stalled clusters that have not ended by their failure.
func (r *Readers) awaitReads(reads []*reading) {
	late := time.NewTimer(adapter.Hangs)
	defer late.Stop()
	var stalled []int
	for i, c := range r.clusters {
		if r.stalls[c.Name] != nil {
			stalled = append(stalled, i)
			continue
		}
		<-reads[i].done
		r.noteRead(c.Name, reads[i])
	}
	for _, i := range stalled {
		name, read := r.clusters[i].Name, reads[i]
		if read != nil {
			select {
			case <-read.done:
			case <-late.C:
				late.Reset(0)
			}
			if read.ended() {
				r.noteRead(name, read)
				continue
			}
			r.stalls[name].probe = read
		}
		reads[i] = &reading{err: r.stalls[name].err()}
	}
}
