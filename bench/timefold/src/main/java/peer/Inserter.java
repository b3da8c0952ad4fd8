package peer;

import java.util.Arrays;
import java.util.List;
import java.util.Random;

/** Finds a job's cheapest run in the room that is left. Sets of starts are bit sets, which count by AND and OR. */
final class Inserter {
  /** What a GPU-hour is taken to cost others, times the square of its speed. It keeps fast GPUs for the jobs that gain most. */
  double thrift;
  /** The share by which chance changes that. */
  double noise;
  /** The racks that runs may use, or null for all. */
  List<Fleet.Rack> scope;

  private final Board board;
  private final Fleet fleet;
  private final Random random;
  private final int words;
  /** Row k of inRack has the starts at which more than k bins of a rack have room. */
  private final long[] inRack, inPool, fits;
  /** By start and k: how many racks have room for more than k nodes. It is for gangs that span racks. */
  private final int[][] racksWith;

  Inserter(Board board, Random random) {
    this.board = board;
    this.random = random;
    fleet = board.fleet;
    words = (fleet.horizon + 63) / 64;
    int largest = fleet.rackOfBin.stream().mapToInt(rack -> rack.nodes().size()).max().orElse(0);
    inRack = new long[words * largest];
    inPool = new long[words];
    racksWith = new int[fleet.horizon + 1][largest];
    fits = new long[words];
  }

  /** The job must hold as little as it can: no new run, and its first pause. */
  Run best(Job job) {
    int until = job.current == null ? 0 : board.canHoldUntil(job);
    int last = job.current == null ? Job.NONE : Math.min(job.lastPause, until - fleet.checkpoint);
    Run idle = job.without(until == job.full ? Job.NONE : last);
    double least = idle.cost() + (job.current == null ? 0 : toll(job, job.current, job.heldUntil(idle.pause())));
    int bestPause = 0, bestStart = 0;
    Job.Place bestPlace = null;
    int first = job.current == null || random.nextBoolean() ? last : job.firstPause;
    for (int pause = first; pause <= last; pause += Math.max(1, last - first)) {
      double held = job.current == null ? 0 : toll(job, job.current, job.heldUntil(pause));
      for (Job.Place place : job.places) {
        int earliest = job.earliest(pause, place), length = job.length(pause, place), calm = Math.max(earliest, job.calmFrom());
        if (earliest >= fleet.horizon || Math.min(job.cost(pause, place, earliest), job.cost(pause, place, calm)) + held >= least
            || !findStarts(job, place, length)) {
          continue;
        }
        for (int from = earliest; from <= calm; from += place.planned() ? Math.max(1, calm - earliest) : fleet.horizon + calm) {
          int start = firstStart(from);
          if (start == Job.NONE) {
            break;
          }
          double cost = job.cost(pause, place, start);
          double score = cost + held + toll(job, place.pool(), Math.min(length, fleet.horizon - start)) * (1 + noise * random.nextDouble());
          if (score < least && cost < idle.cost()) {
            least = score;
            bestPause = pause;
            bestPlace = place;
            bestStart = start;
          }
        }
      }
    }
    return bestPlace == null ? idle : job.run(bestPause, bestPlace, bestStart, bins(job, bestPlace, bestStart, job.length(bestPause, bestPlace)));
  }

  private double toll(Job job, Fleet.Pool pool, int slots) {
    return thrift * pool.speed() * pool.speed() * job.gpus * Math.min(slots, fleet.horizon) * fleet.slot;
  }

  private List<Fleet.Rack> racks(Job.Place place) {
    return scope == null ? place.pool().racks() : scope;
  }

  /** Leaves in inPool the starts at which the gang has room. */
  private boolean findStarts(Job job, Job.Place place, int length) {
    boolean spans = place.racks() > 1, any = false;
    Arrays.fill(inPool, 0);
    for (Fleet.Rack rack : racks(place)) {
      int rows = Math.min(job.nodes, rack.nodes().size());
      if (rack.pool() != place.pool() || !spans && rows < job.nodes) {
        continue;
      }
      any = true;
      Arrays.fill(inRack, 0, words * rows, 0);
      for (int i = fleet.byRack && !spans ? rows - 1 : 0; i < (fleet.byRack ? rows : rack.nodes().size()); i++) {
        if (!findFits(board.gaps(fleet.bin(rack, i), fleet.gpus(job, i)), length)) {
          continue;
        } else if (fleet.byRack) {
          System.arraycopy(fits, 0, inRack, i * words, words);
        } else {
          count(rows);
        }
      }
      if (spans) {
        countRack(rows);
      }
      for (int w = 0; w < words && !spans; w++) {
        inPool[w] |= inRack[(rows - 1) * words + w];
      }
    }
    if (spans && any) {
      sumRacks(job, place);
    }
    return any;
  }

  /** Notes where each row of inRack begins and ends. */
  private void countRack(int rows) {
    for (int row = 0; row < rows; row++) {
      long carry = 0;
      for (int w = 0; w < words; w++) {
        long starts = inRack[row * words + w];
        for (long edges = starts ^ (starts << 1 | carry); edges != 0; edges &= edges - 1) {
          int bit = Long.numberOfTrailingZeros(edges);
          racksWith[64 * w + bit][row] += (starts >>> bit & 1) == 1 ? 1 : -1;
        }
        carry = starts >>> 63;
      }
    }
  }

  private void sumRacks(Job job, Job.Place place) {
    int[] racks = new int[racksWith[0].length];
    for (int t = 0; t < fleet.horizon; t++) {
      int nodes = 0;
      for (int k = 0; k < racks.length; k++) {
        racks[k] += racksWith[t][k];
        racksWith[t][k] = 0;
        nodes += Math.min(racks[k], place.racks());
      }
      inPool[t >> 6] |= nodes >= job.nodes ? 1L << t : 0;
    }
  }

  private boolean findFits(int[] gaps, int length) {
    boolean any = false;
    for (int i = 0; i < gaps.length; i += 2) {
      int first = gaps[i], last = gaps[i + 1] == fleet.horizon ? fleet.horizon - 1 : gaps[i + 1] - length;
      if (first > last) {
        continue;
      }
      if (!any) {
        Arrays.fill(fits, 0);
        any = true;
      }
      for (int w = first >> 6; w <= last >> 6; w++) {
        fits[w] |= (w == first >> 6 ? -1L << first : -1L) & (w == last >> 6 ? -1L >>> ~last : -1L);
      }
    }
    return any;
  }

  private void count(int rows) {
    for (int w = 0; w < words; w++) {
      for (int i = (rows - 1) * words + w; i >= 0 && fits[w] != 0; i -= words) {
        inRack[i] |= fits[w] & (i < words ? -1L : inRack[i - words]);
      }
    }
  }

  private int firstStart(int from) {
    for (int w = from >> 6; w < words; w++) {
      long starts = inPool[w] & (w == from >> 6 ? -1L << from : -1L);
      if (starts != 0) {
        return 64 * w + Long.numberOfTrailingZeros(starts);
      }
    }
    return Job.NONE;
  }

  /** Returns the bins that the run fits most tightly. */
  private int[] bins(Job job, Job.Place place, int start, int length) {
    int end = Math.min(fleet.horizon, start + length);
    return Picker.pick(fleet, job, place, racks(place), (bin, gpus) -> {
      int[] gaps = board.gaps(bin, gpus);
      for (int i = 0; i < gaps.length; i += 2) {
        if (gaps[i] <= start && end <= gaps[i + 1]) {
          return start - gaps[i] + 0.02 * (gaps[i + 1] - end) + board.free[bin][start] + random.nextDouble();
        }
      }
      return Double.POSITIVE_INFINITY;
    });
  }
}
