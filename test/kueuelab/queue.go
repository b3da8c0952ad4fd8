//go:build e2e

package kueuelab

import (
	"fmt"
	"strings"
	"testing"
)

// Flavor is a ResourceFlavor with nodes of 8 GPUs, which have the label lab/flavor and no other that tells their type.
type Flavor struct {
	Name string
	// Racks has the size of each. The nodes are NAME-r1n1 and so on, unless Nodes names those of the one rack.
	Racks []int
	Nodes []string
	// Quota is the GPUs of all its nodes if it is empty, and may go on with further keys.
	Quota string
	// Flat leaves out the topology.
	Flat bool
	// Labels are further ones of its nodes, as in a YAML mapping.
	Labels string
}

// Queue is a namespace with the LocalQueue "q", which leads to a ClusterQueue of the namespace's name.
type Queue struct {
	*Lab
	Name string
}

// Queue makes one. The spec has further keys of the ClusterQueue's, as in a YAML mapping.
func (l *Lab) Queue(t testing.TB, name, spec string, flavors ...Flavor) Queue {
	t.Helper()
	const kueue = "apiVersion: kueue.x-k8s.io/v1beta2"
	var objects, quotas []string
	for _, f := range flavors {
		nodes := f.nodes()
		topology := "topologyName: racks"
		if f.Flat {
			topology = ""
		}
		if f.Quota == "" {
			f.Quota = fmt.Sprint(8 * len(nodes))
		}
		objects = append(append(objects, nodes...),
			fmt.Sprintf("{%s, kind: ResourceFlavor, metadata: {name: %s}, spec: {nodeLabels: {lab/flavor: %[2]s}, %s}}", kueue, f.Name, topology))
		quotas = append(quotas, fmt.Sprintf("{name: %s, resources: [{name: nvidia.com/gpu, nominalQuota: %s}]}", f.Name, f.Quota))
	}
	objects = append(objects,
		fmt.Sprintf("{apiVersion: v1, kind: Namespace, metadata: {name: %s}}", name),
		fmt.Sprintf("{%s, kind: ClusterQueue, metadata: {name: %s}, spec: {namespaceSelector: {}, resourceGroups: [{coveredResources: [nvidia.com/gpu], flavors: [%s]}], %s}}",
			kueue, name, strings.Join(quotas, ", "), spec),
		fmt.Sprintf("{%s, kind: LocalQueue, metadata: {name: q, namespace: %s}, spec: {clusterQueue: %[2]s}}", kueue, name))
	l.Apply(t, "---\n"+strings.Join(objects, "\n---\n"))
	Eventually(t, "ClusterQueue "+name+" to be active", func() bool {
		return get[Object](t, l, "clusterqueues", "", name).Is("Active")
	})
	return Queue{l, name}
}

func (f Flavor) nodes() (objects []string) {
	add := func(name string, rack int) {
		const has = `{cpu: "96", memory: 1Ti, pods: "110", nvidia.com/gpu: "8"}`
		objects = append(objects, fmt.Sprintf(`{apiVersion: v1, kind: Node,
  metadata: {name: %s, labels: {kubernetes.io/hostname: %[1]s, lab/flavor: %s, lab/rack: %[2]s-r%d, %s}},
  status: {capacity: %s, allocatable: %[5]s, conditions: [{type: Ready, status: "True"}]}}`, name, f.Name, rack, f.Labels, has))
	}
	for _, name := range f.Nodes {
		add(name, 1)
	}
	for r, size := range f.Racks {
		for n := range size {
			add(fmt.Sprintf("%s-r%dn%d", f.Name, r+1, n+1), r+1)
		}
	}
	return objects
}
