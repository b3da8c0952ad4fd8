package planner

import (
	"context"
	"fmt"
	"time"

	"dayahead/model"
)

// hangs is how long a call must take before its failure says that the cluster does not answer.
const hangs = 3 * time.Second

// reading is a read of one cluster. The rest is set once done is closed.
type reading struct {
	done  chan struct{}
	state model.State
	err   error
	took  time.Duration
}

func (r *reading) ended() bool {
	select {
	case <-r.done:
		return true
	default:
		return false
	}
}

func (r *reading) hung() bool { return r.err != nil && r.took >= hangs }

// stall is a cluster whose last read hung. Steps do not wait for it again, so that the others are steered on time.
type stall struct {
	cause error
	// probe is a read that a step has left running, or nil.
	probe *reading
}

func (s *stall) err() error { return fmt.Errorf("it still does not answer: %w", s.cause) }

// beginRead returns nil while an earlier read of the cluster runs on.
func (p *Planner) beginRead(ctx context.Context, c *Cluster, since time.Time) *reading {
	if s := p.stalls[c.Name]; s != nil && s.probe != nil {
		if !s.probe.ended() {
			return nil
		}
		p.noteRead(c.Name, s.probe)
	}
	r, began := &reading{done: make(chan struct{})}, time.Now()
	go func() {
		defer close(r.done)
		r.state, r.err = p.readCluster(ctx, c.Reader, since)
		r.took = time.Since(began)
	}()
	return r
}

func (p *Planner) noteRead(cluster string, r *reading) {
	if delete(p.stalls, cluster); r.hung() && p.steers() && len(p.clusters) > 1 {
		p.stalls[cluster] = &stall{cause: r.err}
	}
}

// awaitReads waits for the reads, by cluster, and replaces those of stalled clusters that have not ended by their failure.
func (p *Planner) awaitReads(reads []*reading) {
	late := time.NewTimer(hangs)
	defer late.Stop()
	var stalled []int
	for i, c := range p.clusters {
		if p.stalls[c.Name] != nil {
			stalled = append(stalled, i)
			continue
		}
		<-reads[i].done
		p.noteRead(c.Name, reads[i])
	}
	for _, i := range stalled {
		name, r := p.clusters[i].Name, reads[i]
		if r != nil {
			select {
			case <-r.done:
			case <-late.C:
				late.Reset(0)
			}
			if r.ended() {
				p.noteRead(name, r)
				continue
			}
			p.stalls[name].probe = r
		}
		reads[i] = &reading{err: p.stalls[name].err()}
	}
}

// ask makes a call of a cluster's writer. After one that hung, the step makes no more of that cluster.
func (p *Planner) ask(cluster string, call func(Writer) error) error {
	if err := p.silent[cluster]; err != nil {
		return err
	}
	p.calls++
	began := time.Now()
	err := call(p.clusterNamed(cluster).Writer)
	if err != nil && time.Since(began) >= hangs && !answered(err) {
		p.silence(cluster, err)
	}
	return err
}

func (p *Planner) silence(cluster string, cause error) {
	p.silent[cluster] = fmt.Errorf("cluster %s has stopped answering: %w", cluster, cause)
}
