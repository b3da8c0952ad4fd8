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
import queues
import report
from measure import BY_RACK, HERE, WARM_UP, Peer, dayahead, judged, plan
from redraw import redraw
from report import BRIEF, REPLAN, Case
from tune_peer import best_acceptor

FIRST_SEED = 101  # Lower seeds are for tuning.


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path, help="dayahead, built without CLP")
    parser.add_argument("cycles", type=Path, help="bench/cycles, built")
    parser.add_argument("--clp", type=Path, help="dayahead, built with CLP")
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--scale", type=float, default=1, help="multiplies the snapshots' seconds, for a trial")
    parser.add_argument("--page", type=Path, default=HERE.parent / "docs" / "benchmarks.md")
    arguments = parser.parse_args()
    with open(HERE / "reference.tsv") as table:
        cases = [Case(row["snapshot"], float(row["seconds"]) * arguments.scale, float(row["reference"]), defaultdict(list))
                 for row in csv.DictReader(table, delimiter="\t")]
    seeds = range(FIRST_SEED, FIRST_SEED + arguments.seeds)
    usual = [case for case in cases if case.seconds == min(c.seconds for c in cases)]
    for case in cases:
        print(case.name, file=sys.stderr)
        for seed in seeds:
            run_alone(case, seed, arguments.program, arguments.clp if case in usual else None)
        if case in usual:
            replan(case, seeds, arguments.program)
            run_redrawn(case, seeds, arguments.program)
            compare_threads(case, seeds[0], arguments.program)
    print("the peer", file=sys.stderr)
    work = [(case, seed) for case in cases for seed in seeds]
    with ThreadPoolExecutor(2) as pool:
        for done in [pool.submit(run_peer, work[half::2]) for half in range(2)]:
            done.result()
    runs = {case.name: {kind: [vars(run) for run in runs] for kind, runs in case.runs.items()} for case in cases}
    arguments.program.with_name("bench-runs.json").write_text(json.dumps(runs))
    report.write(arguments.page, cases, usual)
    print("the planner's own problems", file=sys.stderr)
    report.write_queues(arguments.page, *queues.measure_all(arguments.program, arguments.cycles, seeds))


def path(case: Case) -> Path:
    return HERE / "snapshots" / f"{case.name}.json"


def run_alone(case: Case, seed: int, program: Path, clp: Path | None) -> None:
    flags = ("--seed", seed, "--threads", 2)
    case.runs["full"].append(dayahead(program, path(case), *flags, "--time", f"{case.seconds}s"))
    case.runs["brief"].append(dayahead(program, path(case), *flags, "--time", f"{BRIEF}s"))
    case.runs["first"].append(dayahead(program, path(case), *flags, "--iterations", 1))
    if clp:
        case.runs["clp"].append(dayahead(clp, path(case), *flags, "--time", f"{case.seconds}s"))


def run_peer(work: list[tuple[Case, int]]) -> None:
    """Timefold's free edition has one thread, so two of these go side by side."""
    peer, acceptor = Peer(), best_acceptor()
    peer.run(HERE / "snapshots" / "hero.json", WARM_UP, 0, BY_RACK, acceptor)
    for case, seed in work:
        case.runs["peer"].append(peer.run(path(case), case.seconds, seed, BY_RACK, acceptor))
    peer.close()


def run_redrawn(case: Case, seeds: range, program: Path) -> None:
    with tempfile.NamedTemporaryFile("w") as file:
        for seed in seeds:
            Path(file.name).write_text(json.dumps(redraw(json.loads(path(case).read_text()), seed)))
            case.runs["redrawn"].append(dayahead(program, Path(file.name), "--threads", 2, "--time", f"{case.seconds}s"))


def compare_threads(case: Case, seed: int, program: Path) -> None:
    for threads in (1, 2):
        flags = ("--seed", seed, "--threads", threads, "--iterations", queues.ITERATIONS)
        case.runs[f"threads {threads}"].append(dayahead(program, path(case), *flags))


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
