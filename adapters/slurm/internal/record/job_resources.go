package record

import (
	"encoding/json"
	"strings"
)

// jsonResources is job_resources, which changed its shape in 24.05.
type jsonResources struct {
	// Nodes has the figures by node from 24.05. Before that it is a host list, and Before2405 has the figures.
	Nodes      json.RawMessage
	Before2405 json.RawMessage `json:"allocated_nodes"`
}

// nodeAllocations returns the job's CPUs and memory on each node. It returns nil for a shape that it does not know.
// Package translate then spreads the job's totals evenly over its nodes.
func (r jsonResources) nodeAllocations() []NodeAllocation {
	var allocations []NodeAllocation
	var nodes struct {
		Allocation []struct {
			Name   string
			CPUs   struct{ Count Number }
			Memory struct{ Allocated Number }
		}
	}
	if json.Unmarshal(r.Nodes, &nodes) == nil {
		for _, n := range nodes.Allocation {
			allocations = append(allocations, NodeAllocation{
				Node:   n.Name,
				CPUs:   n.CPUs.Count.Int(),
				Memory: n.Memory.Allocated.Int(),
			})
		}
		return allocations
	}
	var old []struct {
		Nodename string
		Sockets  map[string]struct{ Cores map[string]string }
		Memory   Number `json:"memory_allocated"`
	}
	if json.Unmarshal(r.Before2405, &old) != nil {
		return nil
	}
	for _, n := range old {
		allocation := NodeAllocation{Node: n.Nodename, Memory: n.Memory.Int()}
		for _, socket := range n.Sockets {
			for _, use := range socket.Cores {
				if strings.HasPrefix(use, "allocated") {
					allocation.Cores++
				}
			}
		}
		allocations = append(allocations, allocation)
	}
	return allocations
}
