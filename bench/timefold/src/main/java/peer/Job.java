package peer;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;

/** A job's rules and cost. It knows the same fields as the referee. */
final class Job {
  static final int NONE = -1;

  /** A pool that the job may use. Its gang may span so many racks. */
  record Place(Fleet.Pool pool, int racks, int copy, int release, double dataCost, boolean planned) {}

  final int index, nodes, gpusPerNode, gpus;
  final String id;
  /** Cheapest first, on an empty fleet. */
  final List<Place> places = new ArrayList<>();
  /** In hours from now; infinite if there is none. */
  final double deadline;
  /** These are for a running job: where it is, the slots until it ends, and when it may pause. */
  final List<Fleet.Node> held = new ArrayList<>();
  final int[] heldBins;
  final Fleet.Pool current;
  final int full, firstPause, lastPause;
  final double work, value;
  /** What it would cost on an empty fleet. */
  final double least;

  private final Fleet fleet;
  private final double waiting, late, latePerHour, pauseCost, churn, promised, tolerance, deferredSpeed;

  Job(int index, JsonNode json, Fleet fleet) {
    this.index = index;
    this.fleet = fleet;
    id = json.get("id").asText();
    nodes = json.get("nodes").asInt();
    gpusPerNode = json.get("gpus_per_node").asInt();
    gpus = nodes * gpusPerNode;
    work = Fleet.hours(json.get("work"));
    deadline = json.hasNonNull("deadline") ? fleet.offset(json.get("deadline")) : Double.POSITIVE_INFINITY;
    JsonNode rates = fleet.policy.get("classes").get(json.get("class").asText());
    value = rates.get("value").asDouble() * json.path("weight").asDouble(1) * gpus;
    waiting = rates.get("waiting").asDouble() * json.path("weight").asDouble(1) * gpus;
    late = rates.get("late").asDouble();
    latePerHour = rates.get("late_per_hour").asDouble();
    pauseCost = fleet.policy.at("/pause/cost_per_gpu").asDouble() * gpus;

    current = fleet.pools.stream().filter(p -> p.name().equals(json.at("/running/pool").asText())).findAny().orElse(null);
    json.at("/running/nodes").forEach(name -> held.add(fleet.nodes.get(name.asText())));
    heldBins = held.stream().mapToInt(Fleet.Node::bin).toArray();
    full = current == null ? 0 : Math.max(1, fleet.slots(work / current.speed()));
    firstPause = Math.max(0, fleet.slots(fleet.offset(json.at("/running/protected_until"))));
    lastPause = json.path("checkpoint").asBoolean() ? Math.min(fleet.window, full - 1 - fleet.checkpoint) : NONE;
    churn = current == null && json.hasNonNull("planned") ? fleet.policy.at("/churn/cost").asDouble() : 0;
    promised = Math.max(0, fleet.offset(json.at("/planned/start")));
    tolerance = Fleet.hours(fleet.policy.at("/churn/tolerance"));

    double fastest = 0;
    for (Fleet.Pool pool : fleet.pools) {
      if (mayUse(json, rates, pool)) {
        fastest = Math.max(fastest, pool.speed());
        addPlace(json, pool);
      }
    }
    deferredSpeed = fastest == 0 ? 1 : Math.min(1, fastest);
    int pause = current == null ? NONE : firstPause;
    places.sort(Comparator.comparingDouble(place -> cost(pause, place, earliest(pause, place))));
    least = places.stream().mapToDouble(place -> cost(pause, place, earliest(pause, place))).reduce(cost(NONE, null, NONE), Math::min);
  }

  private boolean mayUse(JsonNode json, JsonNode rates, Fleet.Pool pool) {
    return gpusPerNode <= pool.json().get("gpus_per_node").asInt()
        && json.path("gpu_memory_gb").asDouble() <= pool.type().get("memory_gb").asDouble()
        && (!json.hasNonNull("gpu_types") || lists(json.get("gpu_types"), pool.json().get("gpu_type")))
        && (!json.hasNonNull("sites") || lists(json.get("sites"), pool.site().get("name")))
        && (!pool.json().hasNonNull("rent") || rates.get("may_rent").asBoolean())
        && (!pool.json().at("/rent/spot").asBoolean() || json.path("checkpoint").asBoolean());
  }

  private static boolean lists(JsonNode list, JsonNode name) {
    for (JsonNode item : list) {
      if (item.equals(name)) {
        return true;
      }
    }
    return false;
  }

  private void addPlace(JsonNode json, Fleet.Pool pool) {
    int racks = 0, size = 0;
    for (int rack : pool.racks().stream().map(r -> r.nodes().size()).sorted(Comparator.reverseOrder()).toList()) {
      racks += size < nodes ? 1 : 0;
      size += rack;
    }
    boolean present = current == null ? lists(json.at("/data/sites"), pool.site().get("name")) : current.site() == pool.site();
    double gb = present ? 0 : json.at("/data/gb").asDouble();
    int release = Math.max(fleet.slots(Fleet.hours(pool.json().at("/rent/lead_time"))), fleet.slots(fleet.offset(json.path("not_before"))));
    if (nodes <= size) {
      places.add(new Place(pool, Math.min(nodes, json.path("max_racks").asInt(racks)), fleet.slots(gb / pool.site().at("/copy/gb_per_hour").asDouble()), release,
          gb * pool.site().at("/copy/cost_per_gb").asDouble(), pool.name().equals(json.at("/planned/pool").asText())));
    }
  }

  boolean movable() {
    return current == null || firstPause <= lastPause;
  }

  int heldUntil(int pause) {
    return pause == NONE ? full : pause + fleet.checkpoint;
  }

  int earliest(int pause, Place place) {
    return Math.max(place.release(), place.copy() + (pause == NONE ? 0 : heldUntil(pause)));
  }

  int length(int pause, Place place) {
    return (pause == NONE ? 0 : fleet.restart) + Math.max(1, fleet.slots(workLeft(pause) / place.pool().speed()));
  }

  /** Returns the first start that costs no churn. */
  int calmFrom() {
    return Math.max(0, fleet.slots(promised - tolerance));
  }

  private double workLeft(int pause) {
    return pause == NONE ? work : work - pause * fleet.slot * current.speed();
  }

  /** Prices a choice. Without a new run, place is null. */
  double cost(int pause, Place place, int start) {
    double cost = pause == NONE ? 0 : pauseCost, done = 0;
    int end;
    if (current != null) {
      cost += current.rent() * gpus * heldUntil(pause) * fleet.slot;
    }
    if (place != null) {
      end = start + length(pause, place);
      done = Math.max(0, fleet.horizon - start - (pause == NONE ? 0 : fleet.restart)) * fleet.slot * place.pool().speed();
      cost += place.pool().rent() * gpus * (end - start) * fleet.slot + place.dataCost();
    } else if (current != null && pause == NONE) {
      end = full;
      done = fleet.horizon * fleet.slot * current.speed();
    } else {
      end = fleet.horizon + Math.max(1, fleet.slots(workLeft(pause) / deferredSpeed));
    }
    cost += value * Math.max(0, workLeft(pause) - done) + waiting * Math.min(end, fleet.horizon) * fleet.slot;
    if (end * fleet.slot - deadline > 1e-9) {
      cost += late + latePerHour * (end * fleet.slot - deadline);
    }
    boolean calm = place != null && place.planned() && Math.abs(start * fleet.slot - promised) <= tolerance + 1e-9;
    return calm ? cost : cost + churn;
  }

  boolean isLate(Run run) {
    return run.place() == null ? current == null && Double.isFinite(deadline) : run.end() * fleet.slot > deadline + 1e-9;
  }

  Run without(int pause) {
    return new Run(pause, null, NONE, NONE, new int[0], cost(pause, null, NONE));
  }

  Run run(int pause, Place place, int start, int[] bins) {
    return new Run(pause, place, start, Math.min(fleet.horizon, start + length(pause, place)), bins, cost(pause, place, start));
  }
}
