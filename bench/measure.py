"""Runs Dayahead and its peer, and has the referee judge every plan."""
import json
import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from referee import Object, Problem, judge

HERE = Path(__file__).parent
WARM_UP = 4  # seconds that a JVM solves before any run counts
BY_RACK = True  # an easier problem, on which the peer makes more moves


@dataclass
class Run:
    """Cost is the referee's. Progress has seconds and cost at each improvement."""

    cost: float
    seconds: float
    progress: list[tuple[float, float]]
    bound: float = 0
    megabytes: float = 0
    cpu_seconds: float = 0

    def gap(self) -> float:
        return 1 - self.bound / self.cost

    def cost_at(self, seconds: float) -> float:
        return min((cost for at, cost in self.progress if at <= seconds), default=float("inf"))

    def time_to(self, cost: float) -> float:
        return min((at for at, reached in self.progress if reached <= cost), default=float("inf"))


def judged(snapshot: Path, plan: Object, by_rack: bool = False) -> float:
    verdict = judge(Problem(json.loads(snapshot.read_text())), plan, by_rack)
    if not verdict["valid"]:
        sys.exit(f"the referee rejects a plan for {snapshot}: {verdict['faults']}")
    return float(verdict["cost"])


def timed(command: list[object]) -> tuple[Run, str, str]:
    """Runs a program, and returns the seconds and memory of the whole process, its output and its log."""
    with tempfile.TemporaryFile("w+") as out, tempfile.TemporaryFile("w+") as log:
        began = time.monotonic()
        process = subprocess.Popen([str(word) for word in command], stdout=out, stderr=log)
        megabytes = 0.0
        while not os.waitid(os.P_PID, process.pid, os.WEXITED | os.WNOHANG | os.WNOWAIT):
            megabytes = max(megabytes, peak_megabytes(process.pid))
            time.sleep(0.005)
        seconds = time.monotonic() - began
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        out.seek(0)
        log.seek(0)
        if process.returncode:
            sys.exit(f"{command} failed: {log.read()}")
        return Run(0, seconds, [], 0, megabytes, usage.ru_utime + usage.ru_stime), out.read(), log.read()


def plan(program: Path, snapshot: Path, *flags: object) -> tuple[Run, Object]:
    """Runs one `dayahead plan`. The plan has passed Dayahead's own check, but not yet the referee."""
    run, out, log = timed([program, "plan", snapshot, "--json", "--progress", *flags])
    made = json.loads(out)
    run.cost, run.bound = made["cost"], made["bound"]
    run.progress = [(float(at), float(cost)) for at, cost, _ in map(str.split, log.splitlines())]
    return run, made


def peak_megabytes(pid: int) -> float:
    """The kernel's count for an ended child would include what this script held when it forked."""
    lines = Path(f"/proc/{pid}/status").read_text().splitlines()
    return max((int(line.split()[1]) / 1024 for line in lines if line.startswith("VmHWM")), default=0)


def dayahead(program: Path, snapshot: Path, *flags: object) -> Run:
    run, made = plan(program, snapshot, *flags)
    run.cost = judged(snapshot, made)
    return run


class Peer:
    """A JVM that stays up from run to run."""

    def __init__(self) -> None:
        target = HERE / "timefold" / "target"
        command = ["java", "-XX:+UseSerialGC", "-Xmn256m", "-cp", f"{target}/classes:{target}/dependency/*", "peer.Peer"]
        self.jvm = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)

    def run(self, snapshot: Path, seconds: float, seed: int, by_rack: bool, acceptor: Object) -> Run:
        """acceptor has the keys heat and late_acceptance: see Peer.java."""
        assert self.jvm.stdin and self.jvm.stdout
        request = {"snapshot": str(snapshot), "seed": seed, "seconds": seconds, "by_rack": by_rack} | acceptor
        print(json.dumps(request), file=self.jvm.stdin, flush=True)
        answer = json.loads(self.jvm.stdout.readline() or sys.exit(f"the peer failed on {snapshot}"))
        return Run(judged(snapshot, answer["plan"], by_rack), seconds, [(at, cost) for at, cost in answer["progress"]])

    def close(self) -> None:
        self.jvm.communicate()
