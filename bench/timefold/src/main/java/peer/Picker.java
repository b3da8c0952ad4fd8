package peer;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;

/** Picks a gang's bins. */
final class Picker {
  /** Says what it harms to take GPUs of a bin, which is infinite if they cannot be had. */
  interface Harm {
    double of(int bin, int gpus);
  }

  private record Offer(int[] bins, double harm) {}

  private Picker() {}

  /** Returns a bin for each node of the gang, from the racks that give most and harm least, or null. */
  static int[] pick(Fleet fleet, Job job, Job.Place place, List<Fleet.Rack> racks, Harm harm) {
    List<Offer> offers = new ArrayList<>();
    for (Fleet.Rack rack : racks) {
      if (rack.pool() == place.pool()) {
        offers.add(fleet.byRack ? offerOfRack(job, rack, harm) : offerOfNodes(job, rack, harm));
      }
    }
    offers.sort(Comparator.<Offer>comparingInt(offer -> -offer.bins().length).thenComparingDouble(Offer::harm));
    int[] bins = new int[job.nodes];
    int picked = 0;
    for (Offer offer : offers.subList(0, Math.min(place.racks(), offers.size()))) {
      int more = Math.min(offer.bins().length, job.nodes - picked);
      System.arraycopy(offer.bins(), 0, bins, picked, more);
      picked += more;
    }
    return picked == job.nodes ? bins : null;
  }

  private static Offer offerOfRack(Job job, Fleet.Rack rack, Harm harm) {
    for (int nodes = Math.min(job.nodes, rack.nodes().size()); nodes > 0; nodes--) {
      double total = harm.of(rack.first(), nodes * job.gpusPerNode);
      if (Double.isFinite(total)) {
        int[] bins = new int[nodes];
        Arrays.fill(bins, rack.first());
        return new Offer(bins, total);
      }
    }
    return new Offer(new int[0], 0);
  }

  private static Offer offerOfNodes(Job job, Fleet.Rack rack, Harm harm) {
    double[] harms = new double[rack.nodes().size()];
    Arrays.setAll(harms, i -> harm.of(rack.first() + i, job.gpusPerNode));
    int[] bins = new int[Math.min(job.nodes, harms.length)];
    double total = 0;
    for (int k = 0; k < bins.length; k++) {
      int least = 0;
      for (int i = 1; i < harms.length; i++) {
        least = harms[i] < harms[least] ? i : least;
      }
      if (Double.isInfinite(harms[least])) {
        return new Offer(Arrays.copyOf(bins, k), total);
      }
      bins[k] = rack.first() + least;
      total += harms[least];
      harms[least] = Double.POSITIVE_INFINITY;
    }
    return new Offer(bins, total);
  }
}
