package kueue

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"dayahead/adapters/kueue/internal/fleet"
	"dayahead/adapters/kueue/internal/kube"
	"dayahead/adapters/kueue/internal/object"
	"dayahead/model"
)

// Check looks at access, GPUs, racks and tags, and says where each lever would work. It only reads.
func (r *Reader) Check(ctx context.Context) []model.Checkup {
	f, err := r.read(ctx, time.Time{})
	s, _ := r.home.Session()
	if err != nil || s == nil {
		return []model.Checkup{{Name: "access", Verdict: model.HealthFailed, Detail: fmt.Sprint(err)}}
	}
	checkups := []model.Checkup{
		{Name: "access", Verdict: model.HealthOK, Detail: fmt.Sprintf("read %d nodes, %d ClusterQueues and %d Workloads from %s", len(f.Home.Nodes), len(f.Home.Queues), len(f.Home.Workloads), s.Server)},
		{Name: "version", Verdict: model.HealthOK, Detail: f.State.Scheduler},
		checkGPUs(f), checkRacks(f), checkTags(f),
	}
	if f.Home.ClassesHidden && !f.PassHigherClass {
		checkups = append(checkups, model.Checkup{Name: "classes", Verdict: model.HealthWarning,
			Detail: "WorkloadPriorityClasses may not be listed, so a boost stays below only those classes that some Workload has",
			Remedy: "add list on workloadpriorityclasses to the ClusterRole dayahead-read"})
	}
	return append(checkups, f.LeverCheckups()...)
}

func checkGPUs(f *fleet.Fleet) model.Checkup {
	if len(f.Nodes) == 0 {
		return model.Checkup{Name: "gpus", Verdict: model.HealthWarning, Detail: fmt.Sprintf("no node has %v in a flavor that a ClusterQueue offers", f.GPUResources),
			Remedy: "name another resource under kueue.gpu_resources, MultiKueue's workers under kueue.workers, or an autoscaler's nodes under kueue.offers"}
	}
	c := model.Checkup{Name: "gpus", Verdict: model.HealthOK, Detail: fmt.Sprintf("%d GPU nodes in %d pools", len(f.Nodes), len(f.Pools))}
	for _, site := range f.State.Sites {
		for _, pool := range site.Pools {
			if pool.GPUType == "" {
				return model.Checkup{Name: "gpus", Verdict: model.HealthWarning, Detail: c.Detail + "; those of pool " + pool.Name + " have no type", Remedy: "run GPU feature discovery, or give each type a flavor that is named after it"}
			}
		}
	}
	return c
}

func checkRacks(f *fleet.Fleet) model.Checkup {
	var bare []string
	for _, flavor := range f.Home.Flavors {
		if flavor.Spec.TopologyName == "" && f.Pools[flavor.Name] != nil {
			bare = append(bare, flavor.Name)
		}
	}
	if bare == nil {
		return model.Checkup{Name: "topology", Verdict: model.HealthOK, Detail: "each GPU flavor has one"}
	}
	return model.Checkup{Name: "topology", Verdict: model.HealthOK, Detail: "without one, a reservation keeps quota and not nodes: " + strings.Join(bare, ", ")}
}

func checkTags(f *fleet.Fleet) model.Checkup {
	if len(f.Home.Hidden) > 0 {
		return model.Checkup{Name: "tags", Verdict: model.HealthWarning, Detail: "annotations on a " + strings.Join(f.Home.Hidden, " or ") + " itself may not be read; those on its pod template count",
			Remedy: "add get and list on that kind to the ClusterRole dayahead-read"}
	}
	return model.Checkup{Name: "tags", Verdict: model.HealthOK, Detail: "they are read from owners, pod templates and Workloads"}
}

// Check looks at the rights that steering takes and at the dead-man switch, and then runs [Writer.Prove].
func (w *Writer) Check(ctx context.Context) []model.Checkup {
	namespace, err := w.namespace(ctx)
	var missing []string
	if err == nil {
		missing, err = w.missingRights(ctx, namespace)
	}
	if err != nil {
		return []model.Checkup{{Name: "steering", Verdict: model.HealthFailed, Detail: err.Error()}}
	}
	if missing != nil {
		return []model.Checkup{{Name: "steering", Verdict: model.HealthFailed, Detail: "Dayahead's user may not " + strings.Join(missing, ", "),
			Remedy: "bind the roles of deploy/kubernetes/steering, and for a Cohort that of deploy/kubernetes/rent"}}
	}
	proof := model.Checkup{Name: "holds", Verdict: model.HealthOK, Detail: "a test Workload was held and paused, and Kueue admitted it on time after each"}
	if w.Prove(ctx) != nil {
		proof = model.Checkup{Name: "holds", Verdict: model.HealthWarning, Detail: w.warnings()[0], Remedy: "check that Kueue's controller is running; a Kueue that has changed needs a newer Dayahead"}
	}
	return []model.Checkup{{Name: "steering", Verdict: model.HealthOK, Detail: "Dayahead's user has the rights"}, proof, w.checkSwitch(ctx, namespace)}
}

func (w *Writer) missingRights(ctx context.Context, namespace string) (missing []string, err error) {
	type right struct {
		verb                  string
		resource              kube.Resource
		part, namespace, name string
	}
	rights := []right{
		{verb: "watch", resource: kube.Workloads}, {verb: "patch", resource: kube.Workloads}, {verb: "patch", resource: kube.Workloads, part: "status"},
		{verb: "create", resource: kube.Workloads}, {verb: "delete", resource: kube.Workloads}, {verb: "patch", resource: kube.Pods},
		{verb: "create", resource: kube.Leases, namespace: namespace}, {verb: "patch", resource: kube.Leases, namespace: namespace, name: leaseName},
	}
	if f := w.reader.last.Load(); f != nil && slices.ContainsFunc(f.Home.Cohorts, func(c *object.Cohort) bool { return c.Name == f.RentCohort }) {
		rights = append(rights, right{verb: "patch", resource: kube.Cohorts, name: f.RentCohort})
	}
	for _, r := range rights {
		if allowed, err := w.hand.May(ctx, r.verb, r.resource, r.part, r.namespace, r.name); err != nil {
			return nil, err
		} else if !allowed {
			missing = append(missing, r.verb+" "+strings.TrimSuffix(r.resource.Name+"/"+r.part, "/"))
		}
	}
	return missing, nil
}

type cronJob struct {
	object.Meta `json:"metadata"`
	Spec        struct{ Suspend bool }
	Status      struct{ LastSuccessfulTime time.Time }
}

func (c *cronJob) stalled(now time.Time) bool {
	const longest = 10 * time.Minute
	return now.Sub(c.CreationTimestamp.Time) > longest && now.Sub(c.Status.LastSuccessfulTime) > longest
}

func (w *Writer) checkSwitch(ctx context.Context, namespace string) model.Checkup {
	c := model.Checkup{Name: "dead-man switch", Verdict: model.HealthOK, Detail: fmt.Sprintf("CronJob %s/%s watches the Lease", namespace, cronJobName)}
	var job *cronJob
	raw, err := w.hand.Get(ctx, kube.CronJobs, namespace, cronJobName)
	if err == nil {
		job, err = object.Decode[cronJob](raw)
	}
	switch {
	case apierrors.IsNotFound(err):
		c.Detail = fmt.Sprintf("there is no CronJob %s/%s, so boosts and pins stay if the sidecar dies", namespace, cronJobName)
	case err != nil:
		c.Detail = err.Error()
	case job.Spec.Suspend:
		c.Detail = fmt.Sprintf("CronJob %s/%s is suspended", namespace, cronJobName)
	case job.stalled(time.Now()):
		return model.Checkup{Name: c.Name, Verdict: model.HealthWarning, Detail: fmt.Sprintf("CronJob %s/%s has had no successful run for over ten minutes", namespace, cronJobName),
			Remedy: "look at its Jobs and pods: the image must be there to pull, and the namespace outside Kueue's managedJobsNamespaceSelector"}
	default:
		return c
	}
	c.Verdict, c.Remedy = model.HealthWarning, "apply deploy/kubernetes/steering, or run dayahead dead-man from cron"
	return c
}
