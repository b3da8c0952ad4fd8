package peer;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** The runs laid out on the bins. */
final class Board {
  final Fleet fleet;
  final Run[] runs;
  /** By bin: the jobs with a new run on it, and the pausable jobs that run on it now. */
  final List<List<Job>> guests = new ArrayList<>(), hosts = new ArrayList<>();
  /** By bin and slot: the free GPUs, and the new runs. */
  final int[][] free, newRuns;
  long overfull, points;

  /** By bin and GPUs: the stretches with so many free, as pairs of first slot and end. Null until asked for. */
  private final int[][][] gaps;
  private final int[] scratch;

  Board(Fleet fleet, List<Booking> bookings) {
    this.fleet = fleet;
    int bins = fleet.rackOfBin.size();
    free = new int[bins][fleet.horizon];
    newRuns = new int[bins][fleet.horizon];
    gaps = new int[bins][][];
    scratch = new int[fleet.horizon + 2];
    runs = new Run[bookings.size()];
    for (Fleet.Rack rack : fleet.rackOfBin) {
      gaps[guests.size()] = new int[1 + rack.pool().json().get("gpus_per_node").asInt() * (fleet.byRack ? rack.nodes().size() : 1)][];
      guests.add(new ArrayList<>());
      hosts.add(new ArrayList<>());
    }
    for (Fleet.Node node : fleet.nodes.values()) {
      takeUnblocked(node, 0, fleet.horizon, -node.gpus());
    }
    for (Booking booking : bookings) {
      Job job = booking.job;
      runs[job.index] = job.without(Job.NONE);
      points += runs[job.index].points();
      for (Fleet.Node node : job.held) {
        takeUnblocked(node, 0, job.full, job.gpusPerNode);
        if (job.movable() && !hosts.get(node.bin()).contains(job)) {
          hosts.get(node.bin()).add(job);
        }
      }
    }
    bookings.forEach(booking -> put(booking.job, booking.run));
  }

  void put(Job job, Run run) {
    Run old = runs[job.index];
    if (old == run) {
      return;
    }
    lay(job, old, -1);
    if (old.pause() != run.pause()) {
      int was = job.heldUntil(old.pause()), is = job.heldUntil(run.pause());
      for (Fleet.Node node : job.held) {
        takeUnblocked(node, Math.min(was, is), Math.max(was, is), is > was ? job.gpusPerNode : -job.gpusPerNode);
      }
    }
    lay(job, run, 1);
    runs[job.index] = run;
    points += run.points() - old.points();
  }

  private void lay(Job job, Run run, int sign) {
    int[] bins = run.bins();
    for (int i = 0, next = 0; i < bins.length; i = next) {
      while (next < bins.length && bins[next] == bins[i]) {
        next++;
      }
      take(bins[i], run.start(), run.end(), sign * (next - i) * job.gpusPerNode, sign);
      if (sign > 0) {
        guests.get(bins[i]).add(job);
      } else {
        guests.get(bins[i]).remove(job);
      }
    }
  }

  /** A blocked node has no GPUs, and a job that runs on it takes none. */
  private void takeUnblocked(Fleet.Node node, int from, int until, int gpus) {
    until = Math.min(until, fleet.horizon);
    for (int first = node.blocked().nextClearBit(from); first < until; ) {
      int blocked = node.blocked().nextSetBit(first), end = blocked < 0 ? until : Math.min(until, blocked);
      take(node.bin(), first, end, gpus, 0);
      first = node.blocked().nextClearBit(end);
    }
  }

  private void take(int bin, int from, int until, int gpus, int count) {
    int[] left = free[bin], running = newRuns[bin];
    int change = 0;
    for (int t = from; t < until; t++) {
      change -= (left[t] & -running[t]) >>> 31;
      left[t] -= gpus;
      running[t] += count;
      change += (left[t] & -running[t]) >>> 31;
    }
    overfull += change;
    Arrays.fill(gaps[bin], null);
  }

  int[] gaps(int bin, int gpus) {
    if (gpus >= gaps[bin].length) {
      return new int[0];
    }
    if (gaps[bin][gpus] == null) {
      int[] left = free[bin];
      int n = 0;
      for (int t = 0; t < left.length; t++) {
        if (left[t] >= gpus != (n % 2 == 1)) {
          scratch[n++] = t;
        }
      }
      scratch[n] = left.length;
      gaps[bin][gpus] = Arrays.copyOf(scratch, n + n % 2);
    }
    return gaps[bin][gpus];
  }

  /** Returns the slot up to which a paused job could keep its nodes. */
  int canHoldUntil(Job job) {
    int until = job.full, from = job.heldUntil(runs[job.index].pause());
    for (Fleet.Node node : job.held) {
      int bin = node.bin(), gpus = job.gpusPerNode;
      if (fleet.byRack) {
        gpus = 0;
        for (Fleet.Node other : job.held) {
          gpus += other.bin() == bin ? job.gpusPerNode : 0;
        }
      }
      for (int t = from; t < Math.min(until, fleet.horizon); t++) {
        if (free[bin][t] < gpus && newRuns[bin][t] > 0) {
          until = t;
        }
      }
    }
    return until;
  }
}
