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


@dataclass
class Run:
    """Cost is the referee's. Progress has seconds and cost at each improvement."""

    cost: float
    seconds: float
    progress: list[tuple[float, float]]
    bound: float = 0
    megabytes: float = 0

    def cost_at(self, seconds: float) -> float:
        return min((cost for at, cost in self.progress if at <= seconds), default=float("inf"))

    def time_to(self, cost: float) -> float:
        return min((at for at, reached in self.progress if reached <= cost), default=float("inf"))


def judged(snapshot: Path, plan: Object, by_rack: bool = False) -> float:
    verdict = judge(Problem(json.loads(snapshot.read_text())), plan, by_rack)
    if not verdict["valid"]:
        sys.exit(f"the referee rejects a plan for {snapshot}: {verdict['faults']}")
    return float(verdict["cost"])


def plan(program: Path, snapshot: Path, *flags: object) -> tuple[Run, Object]:
    """Runs one `dayahead plan`. Its seconds and memory are those of the whole process. The plan is not yet judged."""
    with tempfile.TemporaryFile() as out, tempfile.TemporaryFile("w+") as log:
        began = time.monotonic()
        command = [program, "plan", snapshot, "--json", "--progress", *flags]
        process = subprocess.Popen([str(word) for word in command], stdout=out, stderr=log)
        megabytes = 0.0
        while not os.waitid(os.P_PID, process.pid, os.WEXITED | os.WNOHANG | os.WNOWAIT):
            megabytes = max(megabytes, peak_megabytes(process.pid))
            time.sleep(0.005)
        seconds = time.monotonic() - began
        out.seek(0)
        log.seek(0)
        if process.wait():
            sys.exit(f"{program} failed on {snapshot}: {log.read()}")
        made = json.load(out)
        progress = [(float(at), float(cost)) for at, cost, _ in map(str.split, log)]
    return Run(made["cost"], seconds, progress, made["bound"], megabytes), made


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

    def run(self, snapshot: Path, seconds: float, seed: int, by_rack: bool) -> Run:
        assert self.jvm.stdin and self.jvm.stdout
        request = {"snapshot": str(snapshot), "seed": seed, "seconds": seconds, "by_rack": by_rack}
        print(json.dumps(request), file=self.jvm.stdin, flush=True)
        answer = json.loads(self.jvm.stdout.readline() or sys.exit(f"the peer failed on {snapshot}"))
        return Run(judged(snapshot, answer["plan"], by_rack), seconds, [(at, cost) for at, cost in answer["progress"]])

    def close(self) -> None:
        self.jvm.communicate()
