package object

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"

	"dayahead/adapters/kueue/internal/kube"
)

func decode[T any](t *testing.T, text string) (*T, error) {
	var raw kube.Object
	require.NoError(t, yaml.Unmarshal([]byte(text), &raw.Object))
	return Decode[T](&raw)
}

func TestBothVersionsGiveTheSameWorkload(t *testing.T) {
	for _, text := range []string{
		`{spec: {priorityClassRef: {kind: WorkloadPriorityClass, name: high}}, status: {accumulatedPastExecutionTimeSeconds: 7,
  admission: {podSetAssignments: [{name: a, topologyAssignment: {slices: [{domainCount: 2, podCounts: {individual: [1, 3]},
    valuesPerLevel: [{universal: r1}, {individual: {prefix: gpu, roots: ["1", "2"], suffix: .lan}}]}]}}]}}}`,
		`{spec: {priorityClassName: high, priorityClassSource: kueue.x-k8s.io/workloadpriorityclass}, status: {accumulatedPastExexcutionTimeSeconds: 7,
  admission: {podSetAssignments: [{name: a, topologyAssignment: {domains: [{count: 1, values: [r1, gpu1.lan]}, {count: 3, values: [r1, gpu2.lan]}]}}]}}}`,
	} {
		w, err := decode[Workload](t, text)
		require.NoError(t, err)
		assert.True(t, w.HasWorkloadClass())
		assert.EqualValues(t, 7, w.Status.AccumulatedPastExecutionTimeSeconds)
		assert.Equal(t, []Domain{{[]string{"r1", "gpu1.lan"}, 1}, {[]string{"r1", "gpu2.lan"}, 3}}, w.Assignment("a").Domains())
	}
}

func TestAnUnknownShapeFailsLoudly(t *testing.T) {
	_, err := decode[Workload](t, `{kind: Workload, metadata: {namespace: team, name: w}, spec: {podSets: [{count: many}]}}`)
	assert.ErrorContains(t, err, "Workload team/w has a form that this Dayahead does not know")
}

func TestNoEnvironmentVariableIsKept(t *testing.T) {
	w, err := decode[Workload](t, `{metadata: {annotations: {kubectl.kubernetes.io/last-applied-configuration: secret}},
  spec: {podSets: [{template: {spec: {containers: [{env: [{name: A, value: secret}], resources: {limits: {cpu: 2}}}]}}}]}}`)
	require.NoError(t, err)
	text, err := yaml.Marshal(w)
	require.NoError(t, err)
	assert.NotContains(t, string(text), "secret")
	assert.EqualValues(t, 2, w.Spec.PodSets[0].Requests.Cpu().Value())
}
