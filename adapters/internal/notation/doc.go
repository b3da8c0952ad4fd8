// Package notation parses Slurm's small languages, one in each file: lists of resources (GRES and TRES),
// feature expressions, array indices, topologies, and Dayahead's tags in a comment.
// Host lists are in dayahead/internal/hostlist.
package notation
