"""Measures the problems that the planner itself makes: recorded busy sites, cycles of the scenarios, and a replay."""
import json
import os
import tempfile
from dataclasses import dataclass, field
from pathlib import Path
from statistics import median

from measure import HERE, Run, plan, timed
from referee import Object

BRIEF, FULL = 2, 12  # seconds
ITERATIONS = 20_000  # for the comparison of one thread with two
SCENARIOS = ("five-sites", "budgets")
THETA = ("--gpus", 4392, "--days", 28, "--no-fit", "--time", "50ms", "--policy", "scheduler,greedy,dayahead")


@dataclass
class Site:
    """cycle is the whole process of one cycle and its what-ifs, and measured is what that process reports."""

    name: str
    jobs: int
    snapshot_megabytes: float
    cycle: Run
    measured: Object
    plans: dict[int, Run] = field(default_factory=dict)
    by_threads: dict[int, Run] = field(default_factory=dict)


def measure_site(file: Path, program: Path, cycles: Path, seed: int) -> Site:
    with tempfile.TemporaryDirectory() as folder:
        cycle, out, _ = timed([cycles, "site", file, folder])
        snapshot = Path(folder, "snapshot.json")
        jobs = len(json.loads(snapshot.read_text())["jobs"])
        site = Site(file.name.removesuffix(".json.gz"), jobs, snapshot.stat().st_size / 1e6, cycle, json.loads(out))
        if not site.name.endswith("x10"):
            for seconds in (BRIEF, FULL):
                site.plans[seconds], _ = plan(program, snapshot, "--seed", seed, "--threads", 2, "--time", f"{seconds}s")
            for threads in (1, 2):
                flags = ("--seed", seed, "--threads", threads, "--iterations", ITERATIONS)
                site.by_threads[threads], _ = plan(program, snapshot, *flags)
    return site


def scenario_gaps(name: str, cycles: Path, seeds: range) -> list[float]:
    with tempfile.TemporaryDirectory() as folder:
        return [gap for seed in seeds for gap in json.loads(timed([cycles, "scenario", name, seed, folder])[1])["gaps"]]


def replay_theta(program: Path) -> Run | None:
    """The trace is not in this repository, so this needs DAYAHEAD_TESTDATA."""
    data = os.environ.get("DAYAHEAD_TESTDATA")
    if not data:
        return None
    return timed([program, "simulate", "--history", Path(data, "traces", "windows", "theta.csv"), *THETA])[0]


def site_rows(sites: list[Site]) -> list[list[str]]:
    def gap(site: Site, seconds: int) -> str:
        return format(site.plans[seconds].gap(), ".1%") if site.plans else ""

    def overrun(site: Site) -> str:
        return format(max(run.seconds - seconds for seconds, run in site.plans.items()), ".2f") if site.plans else ""

    return [[f"`{s.name}`", f"{s.jobs:,}", f"{s.snapshot_megabytes:.1f}", gap(s, BRIEF), gap(s, FULL), overrun(s),
             f"{s.measured['cycles'][0]:.1f}", f"{s.measured['gaps'][0]:.1%}", f"{s.measured['cycle_megabytes']:,.0f}",
             f"{median(s.measured['what_ifs']):.1f}", f"{s.cycle.megabytes:,.0f}"] for s in sites]


def measure_all(program: Path, cycles: Path, seeds: range) -> tuple[list[Site], dict[str, list[float]], Run | None]:
    sites = [measure_site(file, program, cycles, seeds[0]) for file in sorted((HERE / "sites").glob("*.json.gz"))]
    return sites, {name: scenario_gaps(name, cycles, seeds) for name in SCENARIOS}, replay_theta(program)
