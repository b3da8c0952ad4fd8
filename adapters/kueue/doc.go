// Package kueue reads and steers a Kubernetes cluster that runs Kueue. docs/kueue.md says what it reads, what it
// writes and why.
//
// Start with [Reader.Read], which turns the cluster's objects into a state, and with [Writer.Prepare] and
// [Writer.Apply], which carry out an action. The packages under internal, each of which uses only those before it,
// are:
//
//   - kube calls the API server.
//   - object decodes Workloads, queues, nodes and pods, and the annotation in which Dayahead records its writes.
//   - fleet builds the state, and says which levers are safe for a job.
//   - lever makes the single writes.
//   - reconcile does what takes more than one write: reservations, pauses and rent.
package kueue
