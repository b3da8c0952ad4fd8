"""Puts runs into the tables of the benchmark page. Every figure is the median over the seeds."""
import math
import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from statistics import geometric_mean, mean, median

import chart
from measure import Run

BRIEF = 1.2  # seconds
SINGLE, REPLAN = 1 / 2, 1 / 6  # the shares of a snapshot's seconds that a run on one thread gets, and a re-plan


@dataclass
class Case:
    name: str
    seconds: float
    reference: float
    runs: dict[str, list[Run]]

    def of(self, kind: str, figure: Callable[[Run], float] = lambda run: run.cost) -> float:
        return median(map(figure, self.runs[kind])) if self.runs[kind] else math.nan

    def gap(self, kind: str) -> float:
        return self.of(kind, lambda run: 1 - run.bound / run.cost)

    def time_to(self, kind: str, cost: float) -> float:
        return self.of(kind, lambda run: run.time_to(cost + 0.01))

    def cost_at(self, kind: str, seconds: float) -> float:
        return self.of(kind, lambda run: run.cost_at(seconds))

    def thread_ratio(self) -> float:
        """The time of two threads over that of one, to the costs that one has after a quarter, half and all of its run."""
        if not self.runs["single"]:
            return math.nan
        costs = [self.cost_at("single", share * SINGLE * self.seconds) for share in (1 / 4, 1 / 2, 1)]
        return geometric_mean(min(self.seconds, self.time_to("full", cost)) / self.time_to("single", cost) for cost in costs)

    def with_more_seeds(self) -> "Case":
        runs = {kind: self.runs[kind] + self.runs[f"more {kind}"] for kind in ("full", "single")}
        return Case(self.name, self.seconds, self.reference, runs)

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
             cell(c.of("clp")), cell(c.gap("clp"), ".2%"),
             cell(c.time_to("full", c.of("peer")) if c.runs["peer"] else math.nan, ".2f")] for c in cases]
    gaps = [cell(mean(c.gap(kind) for c in usual), ".2%") for kind in ("full", "clp")]
    rows.insert(len(usual), ["Mean", "", "", "", "", "", gaps[0], "", gaps[1], ""])
    return table(["Snapshot", "`reference`", "Timefold", f"Dayahead at {BRIEF} s", "Dayahead", "Bound", "Gap", "With CLP",
                  "Gap with CLP", "Seconds to Timefold's cost"], rows)


def speeds(cases: list[Case], usual: list[Case]) -> str:
    rows = [[f"`{c.name}`", cell(c.of("first", lambda run: run.seconds), ".3f"),
             cell(c.of("full", lambda run: run.megabytes)), cell(1000 * c.overrun()), cell(c.thread_ratio(), ".2f"),
             cell(c.with_more_seeds().thread_ratio(), ".2f"),
             cell(c.of("cold")), cell(c.of("warm")),
             *(cell(c.time_to(kind, c.of("cold")), ".2f") for kind in ("cold", "warm"))] for c in cases]
    ratios = [geometric_mean(c.thread_ratio() for c in each) for each in (usual, [c.with_more_seeds() for c in usual])]
    rows.insert(len(usual), ["Geometric mean", "", "", "", *(cell(ratio, ".2f") for ratio in ratios), "", "", "", ""])
    return table(["Snapshot", "First plan, s", "Memory, MB", "Most over `--time`, ms", "Two threads' time over one's",
                  "With more seeds", "Cold re-plan", "Warm re-plan", "Cold to that cost, s", "Warm to it, s"], rows)


def write(page: Path, cases: list[Case], usual: list[Case]) -> None:
    text = page.read_text()
    for mark, figures in (("costs", costs(cases, usual)), ("speeds", speeds(cases, usual))):
        print(figures)
        text = re.sub(f"(<!-- {mark} -->\n).*?(<!-- end -->)", f"\\1\n{figures}\n\\2", text, flags=re.DOTALL)
    page.write_text(text)
    page.with_suffix(".svg").write_text(chart.draw([panel(case) for case in cases]))


def panel(case: Case) -> chart.Panel:
    bound = max(run.bound for kind in ("full", "clp") for run in case.runs[kind])
    times = [chart.FIRST_SECOND * (case.seconds / chart.FIRST_SECOND) ** (i / 80) for i in range(81)]
    lines = {label: [(at, case.cost_at(kind, at) / bound - 1) for at in times]
             for label, kind in (("Dayahead", "full"), ("Timefold", "peer")) if case.runs[kind]}
    return chart.Panel(case.name, case.seconds, lines | {"reference": [(at, case.reference / bound - 1) for at in times]})
