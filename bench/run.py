#!/usr/bin/env python3
"""Measures Dayahead and its peer, and rewrites the figures of docs/benchmarks.md. `make bench` runs it."""
import argparse
import csv
import json
import sys
import tempfile
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import advance
import report
from measure import HERE, Peer, Run, dayahead, judged, plan
from report import BRIEF, REPLAN, SINGLE, Case

WARM_UP = 4  # seconds that a JVM solves before any run counts
BY_RACK = True  # an easier problem, on which the peer makes more moves


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path, help="dayahead, built without CLP")
    parser.add_argument("--clp", type=Path, help="dayahead, built with CLP")
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--thread-seeds", type=int, default=9, help="for a steadier comparison of two threads with one")
    parser.add_argument("--scale", type=float, default=1, help="multiplies the snapshots' seconds, for a trial")
    parser.add_argument("--page", type=Path, default=HERE.parent / "docs" / "benchmarks.md")
    arguments = parser.parse_args()
    with open(HERE / "reference.tsv") as table:
        cases = [Case(row["snapshot"], float(row["seconds"]) * arguments.scale, float(row["reference"]), defaultdict(list))
                 for row in csv.DictReader(table, delimiter="\t")]
    seeds = range(1, 1 + arguments.seeds)
    more_seeds = range(1 + arguments.seeds, 1 + arguments.thread_seeds)
    usual = [case for case in cases if case.seconds == min(c.seconds for c in cases)]
    for case in cases:
        print(case.name, file=sys.stderr)
        for seed in seeds:
            run_alone(case, seed, arguments.program, arguments.clp if case in usual else None)
        if case in usual:
            replan(case, seeds, arguments.program)
            run_more_threads(case, more_seeds, arguments.program)
    print("single-threaded runs", file=sys.stderr)
    work = [(case, seed) for case in usual for seed in seeds]
    with ThreadPoolExecutor(2) as pool:
        for done in [pool.submit(run_single, work[half::2], arguments.program) for half in range(2)]:
            done.result()
    runs = {case.name: {kind: [vars(run) for run in runs] for kind, runs in case.runs.items()} for case in cases}
    arguments.program.with_name("bench-runs.json").write_text(json.dumps(runs))
    report.write(arguments.page, cases, usual)


def path(case: Case) -> Path:
    return HERE / "snapshots" / f"{case.name}.json"


def run_alone(case: Case, seed: int, program: Path, clp: Path | None) -> None:
    flags = ("--seed", seed, "--threads", 2)
    case.runs["full"].append(dayahead(program, path(case), *flags, "--time", f"{case.seconds}s"))
    case.runs["brief"].append(dayahead(program, path(case), *flags, "--time", f"{BRIEF}s"))
    case.runs["first"].append(dayahead(program, path(case), *flags, "--iterations", 1))
    if clp:
        case.runs["clp"].append(dayahead(clp, path(case), *flags, "--time", f"{case.seconds}s"))


def run_single(work: list[tuple[Case, int]], program: Path) -> None:
    """Each of these uses one core, so two go side by side. Timefold's free edition has no more threads."""
    for case, seed in work:
        flags = ("--seed", seed, "--threads", 1, "--time", f"{SINGLE * case.seconds}s")
        case.runs["single"].append(dayahead(program, path(case), *flags))
    peer = Peer()
    peer.run(max((path(case) for case, _ in work), key=lambda file: file.stat().st_size), WARM_UP, 0, BY_RACK)
    for case, seed in work:
        case.runs["peer"].append(peer.run(path(case), case.seconds, seed, BY_RACK))
    peer.close()


def run_more_threads(case: Case, seeds: range, program: Path) -> None:
    def run(seed: int, threads: int) -> Run:
        return dayahead(program, path(case), "--seed", seed, "--threads", threads, "--time", f"{SINGLE * case.seconds}s")

    case.runs["more full"] = [run(seed, 2) for seed in seeds]
    with ThreadPoolExecutor(2) as pool:
        case.runs["more single"] = list(pool.map(lambda seed: run(seed, 1), seeds))


def replan(case: Case, seeds: range, program: Path) -> None:
    snapshot, flags = json.loads(path(case).read_text()), ("--threads", 2, "--time", f"{REPLAN * case.seconds}s")
    with tempfile.TemporaryDirectory() as folder:
        earlier, previous, later = (Path(folder, name) for name in ("earlier.json", "previous.json", "later.json"))
        earlier.write_text(json.dumps(advance.before(snapshot)))
        _, made = plan(program, earlier, *flags)
        judged(earlier, made)
        previous.write_text(json.dumps(made))
        later.write_text(json.dumps(advance.after(snapshot, made)))
        for seed in seeds:
            case.runs["cold"].append(dayahead(program, later, *flags, "--seed", seed))
            case.runs["warm"].append(dayahead(program, later, *flags, "--seed", seed, "--previous", previous))


if __name__ == "__main__":
    main()
