"""Puts runs into the tables of the benchmark page. Every figure is the median over the seeds."""
import math
import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from statistics import mean, median

import chart
import queues
from measure import Run

BRIEF = 1.2  # seconds
REPLAN = 1 / 6  # the share of a snapshot's seconds that a re-plan gets


@dataclass
class Case:
    name: str
    seconds: float
    reference: float
    runs: dict[str, list[Run]]

    def of(self, kind: str, figure: Callable[[Run], float] = lambda run: run.cost) -> float:
        return median(map(figure, self.runs[kind])) if self.runs[kind] else math.nan

    def gap(self, kind: str) -> float:
        return self.of(kind, Run.gap)

    def time_to(self, kind: str, cost: float) -> float:
        return self.of(kind, lambda run: run.time_to(cost + 0.01))

    def cost_at(self, kind: str, seconds: float) -> float:
        return self.of(kind, lambda run: run.cost_at(seconds))

    def mean_gap(self, kind: str) -> float:
        return mean(map(Run.gap, self.runs[kind])) if self.runs[kind] else math.nan

    def overrun(self) -> float:
        given = {"full": self.seconds, "clp": self.seconds, "brief": BRIEF}
        return max(run.seconds - seconds for kind, seconds in given.items() for run in self.runs[kind])


def cell(figure: float, form: str = ",.0f") -> str:
    return "" if math.isnan(figure) else "never" if math.isinf(figure) else format(figure, form)


def table(heads: list[str], rows: list[list[str]]) -> str:
    return "".join(f"| {' | '.join(row)} |\n" for row in [heads, ["---"] + ["--:"] * (len(heads) - 1), *rows])


def costs(cases: list[Case], usual: list[Case]) -> str:
    rows = [[f"`{c.name}`", cell(c.reference), cell(c.of("peer")), cell(c.of("brief")), cell(c.of("full")),
             cell(c.of("full", lambda run: run.bound)), cell(c.gap("full"), ".2%"),
             cell(c.of("clp")), cell(c.gap("clp"), ".2%"), cell(c.mean_gap("redrawn"), ".2%"),
             cell(c.time_to("full", c.of("peer")) if c.runs["peer"] else math.nan, ".2f")] for c in cases]
    gaps = [cell(mean(c.gap(kind) for c in usual), ".2%") for kind in ("full", "clp")]
    redrawn = cell(mean(c.mean_gap("redrawn") for c in usual), ".2%")
    rows.insert(len(usual), ["Mean", "", "", "", "", "", gaps[0], "", gaps[1], redrawn, ""])
    return table(["Snapshot", "`reference`", "Timefold", f"Dayahead at {BRIEF} s", "Dayahead", "Bound", "Gap", "With CLP",
                  "Gap with CLP", "Gap, redrawn", "Seconds to Timefold's cost"], rows)


def speeds(cases: list[Case]) -> str:
    rows = [[f"`{c.name}`", cell(c.of("first", lambda run: run.seconds), ".3f"),
             cell(c.of("full", lambda run: run.megabytes)), cell(1000 * c.overrun()), cell(c.of("cold")), cell(c.of("warm")),
             *(cell(c.time_to(kind, c.of("cold")), ".2f") for kind in ("cold", "warm"))] for c in cases]
    return table(["Snapshot", "First plan, s", "Memory, MB", "Most over `--time`, ms", "Cold re-plan", "Warm re-plan",
                  "Cold to that cost, s", "Warm to it, s"], rows)


def threads(pairs: dict[str, tuple[Run, Run]]) -> str:
    """A pair is the runs of the same iterations on one thread and on two."""
    rows = [[f"`{name}`", cell(one.seconds, ".2f"), cell(two.seconds / one.seconds, ".2f"),
             cell(two.cpu_seconds / two.seconds, ".2f"), cell(two.cost / one.cost - 1, "+.2%")]
            for name, (one, two) in pairs.items()]
    return table(["Snapshot", "One thread, s", "Two threads' time over one's", "Their CPU time over wall time",
                  "Their cost against one's"], rows)


def fill_in(page: Path, tables: dict[str, str]) -> None:
    text = page.read_text()
    for mark, figures in tables.items():
        print(figures)
        text = re.sub(f"(<!-- {mark} -->\n).*?(<!-- end -->)", f"\\1\n{figures}\n\\2", text, flags=re.DOTALL)
    page.write_text(text)


def write(page: Path, cases: list[Case], usual: list[Case]) -> None:
    pairs = {c.name: (c.runs["threads 1"][0], c.runs["threads 2"][0]) for c in usual}
    fill_in(page, {"costs": costs(cases, usual), "speeds": speeds(cases), "threads": threads(pairs)})
    page.with_suffix(".svg").write_text(chart.draw([panel(case) for case in cases]))


def write_queues(page: Path, sites: list[queues.Site], gaps: dict[str, list[float]], replay: Run | None) -> None:
    heads = ["Site", "Jobs", "Snapshot, MB", f"Gap at {queues.BRIEF} s", f"Gap at {queues.FULL} s", "Most over `--time`, s",
             "Cycle, s", "Its gap", "Its memory, MB", "What-if, s", "Its memory, MB"]
    rows = [[f"`{name}`", str(len(each)), *(cell(figure(each), ".1%") for figure in (min, median, max))]
            for name, each in gaps.items()]
    pairs = {s.name: (s.by_threads[1], s.by_threads[2]) for s in sites if s.by_threads}
    tables = {"sites": table(heads, queues.site_rows(sites)), "site threads": threads(pairs),
              "scenarios": table(["Scenario", "Cycles", "Least gap", "Median gap", "Largest gap"], rows)}
    if replay:
        tables["replay"] = f"It takes {replay.seconds:.0f} s, and {replay.cpu_seconds:.0f} s of CPU time.\n"
    fill_in(page, tables)


def panel(case: Case) -> chart.Panel:
    bound = max(run.bound for kind in ("full", "clp") for run in case.runs[kind])
    times = [chart.FIRST_SECOND * (case.seconds / chart.FIRST_SECOND) ** (i / 80) for i in range(81)]
    lines = {label: [(at, case.cost_at(kind, at) / bound - 1) for at in times]
             for label, kind in (("Dayahead", "full"), ("Timefold", "peer")) if case.runs[kind]}
    return chart.Panel(case.name, case.seconds, lines | {"reference": [(at, case.reference / bound - 1) for at in times]})
