#!/usr/bin/env python3
"""Tries the peer's acceptors, and records their costs in timefold/tuning.tsv. `make tune-peer` runs it."""
import csv
from concurrent.futures import ThreadPoolExecutor
from statistics import geometric_mean

from measure import BY_RACK, HERE, WARM_UP, Peer
from referee import Object

ACCEPTORS: list[Object] = [*({"heat": heat, "late_acceptance": 0} for heat in (0.002, 0.006, 0.02, 0.06, 0.2, 0.6)),
                           *({"heat": 0.02, "late_acceptance": size} for size in (20, 100, 400, 2000))]
SNAPSHOTS = ("lab", "tuesday", "outage", "hero")
SECONDS, SEED = 12, 1
RECORD = HERE / "timefold" / "tuning.tsv"


def best_acceptor() -> Object:
    with open(RECORD) as record:
        best = min(csv.DictReader(record, delimiter="\t"), key=lambda row: float(row["geometric_mean"]))
    return {"heat": float(best["heat"]), "late_acceptance": int(best["late_acceptance"])}


def costs_of(acceptor: Object) -> list[float]:
    peer = Peer()
    paths = [HERE / "snapshots" / f"{name}.json" for name in SNAPSHOTS]
    peer.run(paths[-1], WARM_UP, 0, BY_RACK, acceptor)
    costs = [peer.run(path, SECONDS, SEED, BY_RACK, acceptor).cost for path in paths]
    peer.close()
    return costs


def main() -> None:
    with ThreadPoolExecutor(2) as pool:
        results = list(pool.map(costs_of, ACCEPTORS))
    with open(RECORD, "w") as record:
        table = csv.writer(record, delimiter="\t", lineterminator="\n")
        table.writerow(["heat", "late_acceptance", *SNAPSHOTS, "geometric_mean"])
        for acceptor, costs in zip(ACCEPTORS, results, strict=True):
            table.writerow([*acceptor.values(), *(round(cost) for cost in [*costs, geometric_mean(costs)])])


if __name__ == "__main__":
    main()
