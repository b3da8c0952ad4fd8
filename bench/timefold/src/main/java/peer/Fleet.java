package peer;

import com.fasterxml.jackson.databind.JsonNode;
import java.time.Duration;
import java.time.Instant;
import java.time.OffsetDateTime;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A snapshot's pools and blocks, in slots from now. Capacity is counted in bins, which are nodes or racks. */
final class Fleet {
  record Pool(JsonNode json, JsonNode site, JsonNode type, double speed, double rent, List<Rack> racks) {
    String name() {
      return json.get("name").asText();
    }
  }

  /** Its bins are from first up to end. */
  record Rack(Pool pool, int first, int end, List<String> nodes) {}

  record Node(int bin, int gpus, BitSet blocked) {}

  private static final Pattern PART = Pattern.compile("([0-9.]+)([hms])");

  final boolean byRack;
  final JsonNode policy;
  final Instant now;
  /** In hours. */
  final double slot;
  final int horizon, window, checkpoint, restart;
  final List<Pool> pools = new ArrayList<>();
  final List<Rack> rackOfBin = new ArrayList<>();
  final Map<String, Node> nodes = new HashMap<>();

  Fleet(JsonNode snapshot, boolean byRack) {
    this.byRack = byRack;
    policy = snapshot.get("policy");
    now = OffsetDateTime.parse(snapshot.get("now").asText()).toInstant();
    slot = hours(policy.get("slot"));
    horizon = slots(hours(policy.get("horizon")));
    window = slots(hours(policy.at("/pause/window")));
    checkpoint = slots(hours(policy.at("/pause/checkpoint")));
    restart = slots(hours(policy.at("/pause/restart")));
    for (JsonNode site : snapshot.path("sites")) {
      for (JsonNode pool : site.get("pools")) {
        addPool(pool, site, snapshot.get("gpu_types").get(pool.get("gpu_type").asText()));
      }
    }
    for (JsonNode block : snapshot.path("blocks")) {
      int from = Math.max(0, (int) Math.floor(offset(block.get("from")) / slot + 1e-9));
      int until = Math.min(horizon, slots(offset(block.get("until"))));
      for (JsonNode name : block.get("nodes")) {
        nodes.get(name.asText()).blocked().set(from, Math.max(from, until));
      }
    }
  }

  private void addPool(JsonNode json, JsonNode site, JsonNode type) {
    Pool pool = new Pool(json, site, type, type.get("speed").asDouble(), json.at("/rent/per_gpu_hour").asDouble(), new ArrayList<>());
    pools.add(pool);
    for (JsonNode rackJson : json.get("racks")) {
      int first = rackOfBin.size();
      Rack rack = new Rack(pool, first, first + (byRack ? 1 : rackJson.get("nodes").size()), new ArrayList<>());
      for (JsonNode name : rackJson.get("nodes")) {
        nodes.put(name.asText(), new Node(byRack ? first : first + rack.nodes().size(), json.get("gpus_per_node").asInt(), new BitSet()));
        rack.nodes().add(name.asText());
      }
      pool.racks().add(rack);
      while (rackOfBin.size() < rack.end()) {
        rackOfBin.add(rack);
      }
    }
  }

  /** Returns the bin of a gang's ith node in a rack. */
  int bin(Rack rack, int i) {
    return rack.first() + (byRack ? 0 : i);
  }

  /** Returns the GPUs that must be free in that bin. */
  int gpus(Job job, int i) {
    return job.gpusPerNode * (byRack ? i + 1 : 1);
  }

  /** Reads a Go duration in hours, minutes and seconds. An absent one is zero. */
  static double hours(JsonNode duration) {
    double seconds = 0;
    for (Matcher part = PART.matcher(duration.asText("")); part.find(); ) {
      seconds += Double.parseDouble(part.group(1)) * Math.pow(60, "smh".indexOf(part.group(2)));
    }
    return seconds / 3600;
  }

  int slots(double hours) {
    return (int) Math.ceil(hours / slot - 1e-9);
  }

  /** Returns the hours from now to a time, and 0 for an absent one. */
  double offset(JsonNode time) {
    return time.isTextual() ? Duration.between(now, OffsetDateTime.parse(time.asText()).toInstant()).toSeconds() / 3600.0 : 0;
  }

  String time(int slots) {
    return now.plusSeconds(Math.round(slots * slot * 3600)).toString();
  }
}
