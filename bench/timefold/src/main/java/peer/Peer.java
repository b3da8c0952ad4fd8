package peer;

import ai.timefold.solver.core.api.solver.Solver;
import ai.timefold.solver.core.api.solver.SolverFactory;
import ai.timefold.solver.core.config.heuristic.selector.move.factory.MoveIteratorFactoryConfig;
import ai.timefold.solver.core.config.localsearch.LocalSearchPhaseConfig;
import ai.timefold.solver.core.config.localsearch.decider.acceptor.LocalSearchAcceptorConfig;
import ai.timefold.solver.core.config.localsearch.decider.forager.LocalSearchForagerConfig;
import ai.timefold.solver.core.config.phase.custom.CustomPhaseConfig;
import ai.timefold.solver.core.config.score.director.ScoreDirectorFactoryConfig;
import ai.timefold.solver.core.config.solver.EnvironmentMode;
import ai.timefold.solver.core.config.solver.SolverConfig;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.File;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Scanner;

/**
 * Plans snapshots with Timefold Solver, one for each line of standard input, so that the JVM stays warm.
 *
 * <p>A line is {"snapshot": FILE, "seed": N, "seconds": S, "by_rack": B}, with "heat" for simulated
 * annealing, and a "late_acceptance" that is 0 or else the length of the list that replaces annealing. The answer is a line with the plan
 * and pairs of seconds and cost. The clock starts after the snapshot is read and the solver is built.
 */
public final class Peer {
  private static final ObjectMapper JSON = new ObjectMapper();

  /** That of the request being answered. The moves leave out what is far too dear at this heat, under late acceptance too. */
  private static double heat;

  private Peer() {}

  /** Answers until standard input ends. */
  public static void main(String[] args) throws IOException {
    try (Scanner lines = new Scanner(System.in, "UTF-8")) {
      while (lines.hasNextLine()) {
        System.out.println(answer(JSON.readTree(lines.nextLine())));
      }
    }
  }

  /** Returns the starting temperature: the share heat of what a job would cost on an empty fleet. */
  static long temperature(Schedule schedule) {
    return 1 + (long) (heat * Schedule.POINTS * schedule.bookings.stream().mapToDouble(booking -> booking.job.least).average().orElse(0));
  }

  private static ObjectNode answer(JsonNode request) throws IOException {
    JsonNode snapshot = JSON.readTree(new File(request.get("snapshot").asText()));
    heat = request.get("heat").asDouble();
    Schedule schedule = new Schedule();
    schedule.fleet = new Fleet(snapshot, request.get("by_rack").asBoolean());
    for (JsonNode json : snapshot.get("jobs")) {
      Job job = new Job(schedule.bookings.size(), json, schedule.fleet);
      schedule.bookings.add(new Booking(job, job.without(Job.NONE)));
    }
    Solver<Schedule> solver = SolverFactory.<Schedule>create(config(request, schedule)).buildSolver();
    ObjectNode answer = JSON.createObjectNode();
    ArrayNode progress = answer.putArray("progress");
    long began = System.nanoTime();
    solver.addEventListener(event ->
        progress.addArray().add((System.nanoTime() - began) / 1e9).add(-event.getNewBestSolution().score.softScore() / Schedule.POINTS));
    answer.set("plan", plan(solver.solve(schedule)));
    return answer;
  }

  private static SolverConfig config(JsonNode request, Schedule schedule) {
    LocalSearchAcceptorConfig acceptor = new LocalSearchAcceptorConfig();
    if (request.get("late_acceptance").asInt() > 0) {
      acceptor.setLateAcceptanceSize(request.get("late_acceptance").asInt());
    } else {
      acceptor.setSimulatedAnnealingStartingTemperature("0hard/" + temperature(schedule) + "soft");
    }
    return new SolverConfig()
        .withEnvironmentMode(EnvironmentMode.NO_ASSERT)
        .withRandomSeed(request.get("seed").asLong())
        .withSolutionClass(Schedule.class)
        .withEntityClasses(Booking.class)
        .withScoreDirectorFactory(new ScoreDirectorFactoryConfig().withIncrementalScoreCalculatorClass(Calculator.class))
        .withTerminationSpentLimit(Duration.ofMillis(Math.round(1000 * request.get("seconds").asDouble())))
        .withPhases(
            new CustomPhaseConfig().withCustomPhaseCommandClassList(List.of(Moves.class)),
            new LocalSearchPhaseConfig()
                .withMoveSelectorConfig(new MoveIteratorFactoryConfig().withMoveIteratorFactoryClass(Moves.class))
                .withAcceptorConfig(acceptor)
                .withForagerConfig(new LocalSearchForagerConfig().withAcceptedCountLimit(1)));
  }

  /** The plan states the cost that the score has, for the referee to hold it to. */
  private static ObjectNode plan(Schedule schedule) {
    Fleet fleet = schedule.fleet;
    ObjectNode plan = JSON.createObjectNode().put("version", 1).put("cost", -schedule.score.softScore() / Schedule.POINTS);
    ArrayNode entries = plan.putArray("jobs");
    for (Booking booking : schedule.bookings) {
      Run run = booking.run;
      ObjectNode entry = entries.addObject().put("id", booking.job.id);
      if (run.pause() != Job.NONE) {
        entry.put("pause", fleet.time(run.pause()));
      }
      if (run.place() != null) {
        ArrayNode nodes = entry.put("start", fleet.time(run.start())).put("pool", run.place().pool().name()).putArray("nodes");
        for (int i = 0, inBin = 0; i < run.bins().length; i++) {
          int bin = run.bins()[i];
          inBin = i > 0 && bin == run.bins()[i - 1] ? inBin + 1 : 0;
          Fleet.Rack rack = fleet.rackOfBin.get(bin);
          nodes.add(rack.nodes().get(bin - rack.first() + inBin));
        }
      }
    }
    return plan;
  }
}
