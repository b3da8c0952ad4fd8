package history

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"dayahead/model"
)

// packedRun is a [run] in 112 bytes without pointers, about a third of its size. Times are microseconds since 1970.
type packedRun struct {
	submitted, started, ended, deadline int64
	runtime, limit                      time.Duration

	id, team, user, name, class, site       text
	qos, partition, gpuType, state, comment text

	gpus, nodes, askedGPUs               int32
	line                                 uint32
	checkpoint, preempted, onSlices, ran bool
}

// runList holds the runs of a history in little memory. A history must be sorted, so all of it is held until its last
// row is read. A run is known by its number, which counts the calls of add.
type runList struct {
	// blocks have runsPerBlock runs each. Unlike one slice, they are not copied as the list grows.
	blocks [][]packedRun
	texts  textStore
	// order has the numbers of the runs that are in the list. To sort the list or to drop runs is to change order.
	order []uint32
}

// add appends a run. It must not be called once runs were dropped.
func (l *runList) add(r *run) error {
	number := len(l.order)
	if number == maxJobs {
		return fmt.Errorf("the history has more than %d jobs; export a shorter time", maxJobs)
	}
	if number%runsPerBlock == 0 {
		l.blocks = append(l.blocks, make([]packedRun, runsPerBlock))
	}
	l.order = append(l.order, uint32(number))
	return l.set(uint32(number), r)
}

func (l *runList) packed(number uint32) *packedRun {
	return &l.blocks[number/runsPerBlock][number%runsPerBlock]
}

// set overwrites a run.
func (l *runList) set(number uint32, r *run) error {
	p := l.packed(number)
	p.submitted, p.started = r.Submitted.UnixMicro(), r.Started.UnixMicro()
	p.ended, p.deadline = r.ended.UnixMicro(), r.Deadline.UnixMicro()
	p.runtime, p.limit = r.Runtime, r.Limit
	p.gpus, p.nodes, p.askedGPUs = int32(r.GPUs), int32(r.Nodes), int32(r.askedGPUs)
	p.line = uint32(r.at.line)
	p.checkpoint, p.preempted, p.onSlices, p.ran = r.Checkpoint, r.Preempted, r.onSlices, r.ran
	l.texts.set(&p.id, r.ID)
	l.texts.set(&p.team, r.Team)
	l.texts.set(&p.user, r.User)
	l.texts.set(&p.name, r.Name)
	l.texts.set(&p.class, r.Class)
	l.texts.set(&p.site, r.Site)
	l.texts.set(&p.qos, r.QOS)
	l.texts.set(&p.partition, r.Partition)
	l.texts.set(&p.gpuType, r.GPUType)
	l.texts.set(&p.state, r.State)
	l.texts.set(&p.comment, r.comment)
	if l.texts.bytes > maxTextBytes {
		return fmt.Errorf("the history has more than %d MiB of ids, names and tags; export a shorter time", maxTextBytes>>20)
	}
	return nil
}

// get returns a run, with its times in UTC.
func (l *runList) get(number uint32) run {
	p := l.packed(number)
	at := func(microseconds int64) time.Time { return time.UnixMicro(microseconds).UTC() }
	get := l.texts.get
	return run{
		Record: model.Record{
			ID: get(p.id), Submitted: at(p.submitted), Started: at(p.started), Deadline: at(p.deadline),
			GPUs: int(p.gpus), Nodes: int(p.nodes), Runtime: p.runtime, Limit: p.limit, Checkpoint: p.checkpoint,
			Team: get(p.team), User: get(p.user), Name: get(p.name), Class: get(p.class), Site: get(p.site),
			QOS: get(p.qos), Partition: get(p.partition), GPUType: get(p.gpuType), State: get(p.state), Preempted: p.preempted,
		},
		at: location{line: int(p.line), job: get(p.id)}, ended: at(p.ended), comment: get(p.comment),
		askedGPUs: int(p.askedGPUs), onSlices: p.onSlices, ran: p.ran,
	}
}

// records yields the record of each run, in order.
func (l *runList) records(yield func(model.Record) bool) {
	for _, number := range l.order {
		if !yield(l.get(number).Record) {
			return
		}
	}
}

// sort puts the runs in order. Equal runs stay in the order in which they were added.
func (l *runList) sort(compare func(a, b *packedRun) int) {
	slices.SortFunc(l.order, func(a, b uint32) int { return cmp.Or(compare(l.packed(a), l.packed(b)), cmp.Compare(a, b)) })
}

// id returns a run's id.
func (l *runList) id(p *packedRun) string { return l.texts.get(p.id) }

// compareIDs puts a shorter id first, so that 9 is before 10.
func compareIDs(a, b string) int { return cmp.Or(cmp.Compare(len(a), len(b)), cmp.Compare(a, b)) }
