"""Makes the two snapshots of a re-plan: one without the newest jobs, and the same cluster a cycle later."""
import copy
from datetime import timedelta

from referee import Object, Problem, hours, stamp

CYCLE = timedelta(minutes=30)
NEW_EVERY = 25  # one in so many waiting jobs arrives during the cycle


def before(snapshot: Object) -> Object:
    waiting = [job["id"] for job in snapshot["jobs"] if not job.get("running")]
    new = set(waiting[NEW_EVERY - 1::NEW_EVERY])
    return snapshot | {"jobs": [job for job in snapshot["jobs"] if job["id"] not in new]}


def after(snapshot: Object, plan: Object) -> Object:
    """The whole snapshot, once the plan for its earlier jobs has been followed for a cycle."""
    problem = Problem(copy.deepcopy(snapshot))
    now, entries, jobs = problem.now + CYCLE, {e["id"]: e for e in plan["jobs"]}, []

    def happened(entry: Object, key: str) -> bool:
        return key in entry and stamp(entry[key]) < now

    for job in problem.jobs:
        entry, work = entries.get(job["id"], {}), hours(job["work"])
        job.pop("planned", None)
        if "running" in job:
            pool = problem.current(job)
            until = stamp(entry["pause"]) if happened(entry, "pause") else now
            work -= (until - problem.now) / timedelta(hours=1) * pool["speed"]
            if happened(entry, "pause"):
                del job["running"]
                job.get("data", {})["sites"] = [pool["site"]["name"]]
        if happened(entry, "start"):
            work -= (now - stamp(entry["start"])) / timedelta(hours=1) * problem.pools[entry["pool"]]["speed"]
            job["running"] = {"pool": entry["pool"], "nodes": entry["nodes"]}
        elif "start" in entry and "running" not in job:
            job["planned"] = {"pool": entry["pool"], "start": entry["start"]}
            if problem.copied_gb(job, pool := problem.pools[entry["pool"]]):  # the copy is under way
                arrival = problem.now + timedelta(seconds=round(problem.earliest(job, None, pool) * problem.slot * 3600))
                job["not_before"] = arrival.isoformat()
                job["data"]["sites"].append(pool["site"]["name"])
        if work * 3600 >= 1:
            jobs.append(job | {"work": f"{int(work * 3600)}s"})
    return snapshot | {"now": now.isoformat(), "jobs": jobs}
