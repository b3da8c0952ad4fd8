#!/usr/bin/env python3
"""Measures what each mechanism of docs/mechanisms.md gains: it switches one off, and replays a scenario.

Usage: bench/mechanisms.py [SCENARIO ...], where a scenario is logs, five-sites or budgets. The logs are read from
$DAYAHEAD_TESTDATA/traces/windows. A switch is an edit that only `go build -overlay` sees, so the source stays as it is.
"""
import json
import os
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from statistics import mean

from referee import Object

ROOT = Path(__file__).resolve().parent.parent
WINDOWS = Path(os.environ.get("DAYAHEAD_TESTDATA", ""), "traces/windows")


@dataclass(frozen=True)
class Edit:
    """Puts a statement before the one line of a file that begins with `before`. The file is under planner/internal."""

    file: str
    before: str
    statement: str

    def apply(self, source: str) -> str:
        lines = source.splitlines()
        found = [i for i, line in enumerate(lines) if line.strip().startswith(self.before)]
        if len(found) != 1:
            sys.exit(f"{self.file}: {len(found)} lines begin with {self.before!r}; mend the switch in {__file__}")
        lines.insert(found[0], self.statement)
        return "\n".join(lines) + "\n"


def before_weighing(statement: str) -> Edit:
    return Edit("policy/policy.go", "// 2. Weigh each job", statement)


def before_tiers(statement: str) -> Edit:
    return Edit("policy/policy.go", "// 4. Keep the site's order", statement)


def before_booking(statement: str) -> Edit:
    return Edit("policy/bookings.go", "board.Maintenance()", statement)


def for_each_job(statement: str) -> Edit:
    return before_tiers(f"for _, c := range candidates {{ {statement} }}")


def without_lever(kind: str) -> Edit:
    """The planner knows that the lever is off, as on a site that has forbidden it, and makes do with the others."""
    forbid = f"levers.Unavailable[c.Name] = append(levers.Unavailable[c.Name], model.{kind})"
    return Edit("adapter/levers.go", "levers.Advised[c.Name] =", forbid)


# SWITCHES has, for each scenario, the edits that switch a mechanism off.
SWITCHES: dict[str, dict[str, list[Edit]]] = {
    "logs": {
        "cost of delay": [for_each_job("c.Job.Weight, c.DelayRatio = new(1.0), 0")],
        "boosts": [without_lever("ActionPriority")],
    },
    "five-sites": {
        "class prices": [before_weighing("s.Policy.Classes = levelClasses(s.Policy.Classes, p.Config.DefaultClass)")],
        "deadline margin": [for_each_job("c.Job.DeadlineMargin = 0")],
        "pause threshold": [before_weighing("s.Policy.Pause = p.Config.Policy.Pause"), for_each_job("c.Job.Stake = 0")],
        "stake": [for_each_job("c.Job.Stake = 0")],
        "churn": [before_tiers("s.Policy.Churn.Cost = 0")],
        "rent as a last resort": [before_weighing('s.Policy.RentFor = ""')],
        "reservations": [without_lever("ActionReservation")],
        "a pause needs a successor": [Edit("steer/pause.go", "run := j.Planned.Running", 'return "planned"')],
    },
    "budgets": {
        "turns": [Edit("policy/turns.go", "var weight float64", "place = 1")],
        "gang bookings": [before_booking("sharing.BookGangs = new(false)")],
        "fast lane": [before_booking("sharing.FastLane = new(false)")],
        "packing": [before_booking("sharing.Pack = new(false)")],
    },
}

# REPLAYS has the flags of each scenario's replays, whose figures are averaged.
REPLAYS = {
    "logs": [
        f"--history {WINDOWS}/{log}.csv --gpus {gpus} --days 28 --no-fit --iterations 1000"
        for log, gpus in (("kth", 800), ("thetagpu", 192))
    ],
    "five-sites": [f"--days 3 --seed {seed} --iterations 1000" for seed in range(11, 16)],
    "budgets": ["--scenario budgets --seed 11 --iterations 60"],
}

FIGURES = {
    "logs": ("wait.mean_seconds", "wait_by_gpus_seconds", "longest_wait_seconds"),
    "five-sites": ("cost", "missed", "busy", "pauses", "rent_per_day", "plan_changes"),
    "budgets": (
        "owed_delivered", "occupancy", "fragmentation", "debug_wait_p90_s", "largest_wait_h", "gaming_gain", "pauses",
    ),
}


def build(edits: list[Edit], folder: Path) -> Path:
    sources: dict[Path, str] = {}
    for edit in edits:
        path = ROOT / "planner/internal" / edit.file
        sources[path] = edit.apply(sources.get(path) or path.read_text())
    replacements = {}
    for i, (path, source) in enumerate(sources.items()):
        edited = folder / f"{i}.go"
        edited.write_text(source)
        replacements[str(path)] = str(edited)
    overlay, program = folder / "overlay.json", folder / "dayahead"
    overlay.write_text(json.dumps({"Replace": replacements}))
    subprocess.run(["go", "build", "-overlay", overlay, "-o", program, "./cmd/dayahead"], cwd=ROOT, check=True)
    return program


def replay(program: Path, flags: str) -> Object:
    command = [str(program), "simulate", "--policy", "dayahead", "--json", *flags.split()]
    done = subprocess.run(command, env={**os.environ, "GOMAXPROCS": "1"}, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        sys.exit(f"simulate {flags}: {done.stderr[-500:]}")
    policy: Object = json.loads(done.stdout)["policies"][0]
    return policy


def figure(policy: Object, key: str) -> float:
    """A key has a dot for each level."""
    first, _, rest = key.partition(".")
    return figure(policy[first], rest) if rest else float(policy[first])


def measure(scenario: str, switch: str) -> str:
    with tempfile.TemporaryDirectory() as folder:
        program = build(SWITCHES[scenario].get(switch, []), Path(folder))
        policies = [replay(program, flags) for flags in REPLAYS[scenario]]
    figures = [f"{key} {mean(figure(policy, key) for policy in policies):.4g}" for key in FIGURES[scenario]]
    return f"{scenario}, {switch} off: {', '.join(figures)}"


def main() -> None:
    scenarios = sys.argv[1:] or list(SWITCHES)
    if unknown := set(scenarios) - set(SWITCHES):
        sys.exit(f"no such scenario: {', '.join(sorted(unknown))}; choose from {', '.join(SWITCHES)}")
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        rows = [pool.submit(measure, name, switch) for name in scenarios for switch in ("nothing", *SWITCHES[name])]
        for row in rows:
            print(row.result(), flush=True)


if __name__ == "__main__":
    main()
