#!/usr/bin/env python3
"""Draws a new snapshot of the kind of a given one, so that figures can come from problems that nobody tuned on."""
import argparse
import json
import random
import sys
from datetime import timedelta
from pathlib import Path

from referee import Object, hours, stamp

SPREAD = 0.35  # of the logarithm of the factor on a job's work


def redraw(snapshot: Object, seed: int) -> Object:
    """Keeps the fleet and where the running jobs are. The waiting jobs are drawn with replacement, and all work changes."""
    dice, now = random.Random(seed), stamp(snapshot["now"])
    running = [job for job in snapshot["jobs"] if "running" in job]
    waiting = [job for job in snapshot["jobs"] if "running" not in job]
    drawn = [job | {"id": f"{job['id']}-{i}"} for i, job in enumerate(dice.choices(waiting, k=len(waiting)))]

    def stretched(job: Object) -> Object:
        factor = dice.lognormvariate(0, SPREAD)
        job = job | {"work": f"{max(1, round(60 * hours(job['work']) * factor))}m"}
        if "deadline" in job:
            minutes = (stamp(job["deadline"]) - now) / timedelta(minutes=1)
            job["deadline"] = (now + timedelta(minutes=round(minutes * factor))).strftime("%Y-%m-%dT%H:%M:%SZ")
        return job

    return snapshot | {"jobs": [stretched(job) for job in running + drawn]}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("snapshot", type=Path)
    parser.add_argument("seed", type=int)
    arguments = parser.parse_args()
    json.dump(redraw(json.loads(arguments.snapshot.read_text()), arguments.seed), sys.stdout)


if __name__ == "__main__":
    main()
