package peer;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;

/** Tries changes out on the board: it lifts some jobs and puts them back. */
final class Rebuilder {
  /** The most that {@link Inserter#thrift} may be. */
  private static final double THRIFT = 1;
  /** A change starts from the best of up to RIVALS jobs. A gang of GANG nodes is large. */
  private static final int RIVALS = 30, GANG = 16, MOST_LIFTED = 12, FORCED_TRIES = 40;

  private final Board board;
  private final Fleet fleet;
  private final Random random;
  private final Inserter inserter;
  private final List<Job> jobs;
  /** The runs that the changed jobs had, and those of them that are still to be put back. */
  private final Map<Job, Run> before = new LinkedHashMap<>();
  private final List<Job> lifted = new ArrayList<>();
  private final List<Fleet.Rack> touched = new ArrayList<>();

  private final int[] freed;

  Rebuilder(Schedule schedule, Random random) {
    this.random = random;
    board = schedule.board;
    fleet = schedule.fleet;
    freed = new int[fleet.horizon + 1];
    inserter = new Inserter(board, random);
    jobs = schedule.bookings.stream().map(booking -> booking.job).filter(Job::movable).toList();
  }

  boolean idle() {
    return jobs.isEmpty();
  }

  /** Orders the jobs for the construction heuristic: large gangs, then deadlines, then by what a GPU gains. */
  List<Job> byUrgency() {
    return jobs.stream().sorted(Comparator.<Job>comparingDouble(job -> job.nodes >= GANG && regret(job) > job.value ? -regret(job) : 0)
        .thenComparingInt(job -> Double.isFinite(job.deadline) && job.current == null ? -job.nodes : 0)
        .thenComparingDouble(job -> job.current == null ? job.deadline : Double.POSITIVE_INFINITY)
        .thenComparingDouble(job -> -regret(job) / job.gpus)).toList();
  }

  /** Places a job at its cheapest, or with force wherever it wants. */
  void place(Job job, boolean force) {
    inserter.thrift = THRIFT / 4;
    inserter.noise = 0;
    lift(job);
    if (force && !job.places.isEmpty()) {
      kick(job, 3);
    }
    recreate(false);
  }

  /** Returns how often force is worth trying for a job that has been placed. */
  int forcedTries(Job job) {
    return regret(job) > job.value && (job.nodes >= GANG || job.isLate(board.runs[job.index])) ? FORCED_TRIES : 0;
  }

  /** Makes one random change: of one job, a swap, a ruin of some racks, or a kick. */
  void change() {
    Job seed = seed();
    inserter.thrift = THRIFT * random.nextDouble() * random.nextDouble();
    inserter.noise = random.nextDouble();
    double kind = random.nextDouble();
    lift(seed);
    if (kind < 0.05 || seed.places.isEmpty()) {
      recreate(false);
    } else if (kind < 0.2) {
      ruin(someRack(seed), 2);
      recreate(true);
    } else if (kind < 0.65) {
      int size = 2 + random.nextInt(MOST_LIFTED);
      ruin(touched.isEmpty() ? someRack(seed) : touched.get(0), size / 2);
      ruin(someRack(seed), size);
      inviteDeferred();
      recreate(random.nextInt(4) > 0);
    } else {
      kick(seed, 3);
      recreate(false);
    }
  }

  /** Prefers jobs that cost much more than they would on an empty fleet. */
  private Job seed() {
    Job seed = jobs.get(random.nextInt(jobs.size()));
    for (int rivals = (int) Math.pow(RIVALS, random.nextDouble()); rivals > 1; rivals--) {
      Job job = jobs.get(random.nextInt(jobs.size()));
      seed = regret(job) > regret(seed) ? job : seed;
    }
    return seed;
  }

  private double regret(Job job) {
    return board.runs[job.index].cost() - job.least;
  }

  /** Prefers the cheaper places. */
  private Job.Place somePlace(Job job) {
    return job.places.get((int) (job.places.size() * Math.pow(random.nextDouble(), Double.isFinite(job.deadline) ? 1.5 : 3)));
  }

  private Fleet.Rack someRack(Job job) {
    List<Fleet.Rack> racks = somePlace(job).pool().racks();
    return racks.get(random.nextInt(racks.size()));
  }

  private void touch(Fleet.Rack rack) {
    if (touched.stream().noneMatch(other -> other == rack)) {
      touched.add(rack);
    }
  }

  private void lift(Job job) {
    if (before.putIfAbsent(job, board.runs[job.index]) != null) {
      return;
    }
    for (int bin : board.runs[job.index].bins()) {
      touch(fleet.rackOfBin.get(bin));
    }
    job.held.forEach(node -> touch(fleet.rackOfBin.get(node.bin())));
    lifted.add(job);
    board.put(job, job.without(job.current == null ? Job.NONE : job.firstPause));
  }

  private void ruin(Fleet.Rack rack, int size) {
    touch(rack);
    int from = random.nextBoolean() ? 0 : random.nextInt(fleet.horizon), bins = rack.end() - rack.first(), first = random.nextInt(bins);
    for (int i = 0; i < bins && lifted.size() < size; i++) {
      int bin = rack.first() + (first + i) % bins;
      List<Job> near = new ArrayList<>(board.guests.get(bin));
      if (random.nextInt(3) == 0) {
        near.addAll(board.hosts.get(bin));
      }
      Collections.shuffle(near, random);
      for (Job job : near) {
        Run run = board.runs[job.index];
        if (lifted.size() < size && Math.max(run.end(), job.full) > from && random.nextInt(job.nodes) < 4 * lifted.get(0).nodes) {
          lift(job);
        }
      }
    }
  }

  private void inviteDeferred() {
    for (int tries = 0; tries < 6; tries++) {
      Job job = jobs.get(random.nextInt(jobs.size()));
      if (board.runs[job.index].place() == null && (job.current == null || board.runs[job.index].pause() != Job.NONE)) {
        lift(job);
      }
    }
  }

  /** Forces a lifted job into a place, and lifts those in its way. One that then has no good place kicks in turn. */
  private void kick(Job job, int depth) {
    Job.Place place = somePlace(job);
    int pause = job.current == null ? Job.NONE : job.firstPause, earliest = job.earliest(pause, place), length = job.length(pause, place);
    int last = (int) Math.min(fleet.horizon - 1, job.deadline / fleet.slot - length);
    int start = earliest + (int) (Math.max(0, last + 1 - earliest) * Math.pow(random.nextDouble(), 3));
    int[] bins = null;
    for (int stride = 1; start < fleet.horizon && (bins = leastHarmful(job, place, start, length)) == null; stride += 1 + stride / 3) {
      start = start < last ? Math.min(last, start + stride) : fleet.horizon;
    }
    if (bins == null) {
      return;
    }
    int end = Math.min(fleet.horizon, start + length);
    lifted.remove(job);
    int displaced = lifted.size();
    for (int bin : bins) {
      for (Job other : inTheWay(bin, start, end)) {
        if (leastFree(bin, start, end, List.of()) < gpusOn(bin, job, bins)) {
          lift(other);
        }
      }
    }
    board.put(job, job.run(pause, place, start, bins));
    for (Job other : List.copyOf(lifted.subList(displaced, lifted.size()))) {
      if (depth > 1 && (other.nodes >= 8 || Double.isFinite(other.deadline)) && !other.places.isEmpty()
          && inserter.best(other).cost() - before.get(other).cost() > (before.get(job).cost() - board.runs[job.index].cost()) / 2) {
        kick(other, depth - 1);
      }
    }
  }

  private int[] leastHarmful(Job job, Job.Place place, int start, int length) {
    int end = Math.min(fleet.horizon, start + length);
    return Picker.pick(fleet, job, place, place.pool().racks(), (bin, gpus) -> harm(bin, start, end, gpus));
  }

  private List<Job> inTheWay(int bin, int start, int end) {
    List<Job> found = new ArrayList<>();
    for (Job job : board.guests.get(bin)) {
      if (board.runs[job.index].start() < end && board.runs[job.index].end() > start && !before.containsKey(job)) {
        found.add(job);
      }
    }
    for (Job job : board.hosts.get(bin)) {
      if (job.heldUntil(board.runs[job.index].pause()) > start && job.heldUntil(job.firstPause) <= start && !before.containsKey(job)
          && !found.contains(job)) {
        found.add(job);
      }
    }
    return found;
  }

  /** Returns the fewest GPUs that would be free without some jobs. */
  private int leastFree(int bin, int start, int end, List<Job> without) {
    Arrays.fill(freed, start, end + 1, 0);
    for (Job job : without) {
      Run run = board.runs[job.index];
      free(Math.max(start, run.start()), Math.min(end, run.end()), gpusOn(bin, job, run.bins()));
      free(start, Math.min(end, job.heldUntil(run.pause())), gpusOn(bin, job, job.heldBins));
    }
    int least = Integer.MAX_VALUE;
    for (int t = start, more = 0; t < end; t++) {
      more += freed[t];
      least = Math.min(least, board.free[bin][t] + more);
    }
    return least;
  }

  private void free(int from, int until, int gpus) {
    if (from < until) {
      freed[from] += gpus;
      freed[until] -= gpus;
    }
  }

  private double harm(int bin, int start, int end, int gpus) {
    List<Job> others = inTheWay(bin, start, end);
    double harm = leastFree(bin, start, end, others) < gpus ? Double.POSITIVE_INFINITY : random.nextDouble();
    for (Job job : others) {
      harm += random.nextDouble() * job.value / job.nodes * Math.sqrt(job.nodes) * (Double.isFinite(job.deadline) ? 3 : 1);
    }
    return harm;
  }

  private void recreate(boolean local) {
    switch (random.nextInt(4)) {
      case 0 -> Collections.shuffle(lifted, random);
      case 1 -> lifted.sort(Comparator.comparingInt(job -> -job.gpus));
      case 2 -> lifted.sort(Comparator.<Job>comparingDouble(job -> job.deadline).thenComparingDouble(job -> job.work));
      default -> lifted.sort(Comparator.<Job>comparingInt(job -> job.current == null ? 1 : 0).thenComparingDouble(job -> job.work));
    }
    inserter.scope = local ? touched : null;
    for (Job job : lifted) {
      board.put(job, inserter.best(job));
    }
    inserter.scope = null;
    closeGaps();
  }

  /** Moves runs earlier on their own bins, wherever the change has made room. */
  private void closeGaps() {
    List<int[]> cleared = new ArrayList<>(before.values().stream().map(Run::bins).toList());
    for (int i = 0; i < cleared.size(); i++) {
      for (int bin : cleared.get(i)) {
        for (Job job : List.copyOf(board.guests.get(bin))) {
          Run run = board.runs[job.index];
          int start = run.start(), earliest = job.earliest(run.pause(), run.place());
          while (start > earliest && allFree(job, run.bins(), start - 1)) {
            start--;
          }
          if (start < run.start() && job.cost(run.pause(), run.place(), start) < run.cost()) {
            before.putIfAbsent(job, run);
            board.put(job, job.run(run.pause(), run.place(), start, run.bins()));
            cleared.add(run.bins());
          }
        }
      }
    }
  }

  private static int gpusOn(int bin, Job job, int[] bins) {
    int gpus = 0;
    for (int other : bins) {
      gpus += other == bin ? job.gpusPerNode : 0;
    }
    return gpus;
  }

  private boolean allFree(Job job, int[] bins, int slot) {
    for (int bin : bins) {
      if (board.free[bin][slot] < job.gpusPerNode || fleet.byRack && board.free[bin][slot] < gpusOn(bin, job, bins)) {
        return false;
      }
    }
    return true;
  }

  /** Takes the change off the board, and returns it. */
  Rebook takeBack() {
    Map<Job, Run> after = new LinkedHashMap<>();
    before.forEach((job, run) -> {
      Run now = board.runs[job.index];
      if (now.pause() != run.pause() || now.start() != run.start() || !Arrays.equals(now.bins(), run.bins())) {
        after.put(job, now);
      }
      board.put(job, run);
    });
    before.clear();
    lifted.clear();
    touched.clear();
    return new Rebook(after);
  }
}
