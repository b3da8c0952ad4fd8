package peer;

import ai.timefold.solver.core.api.domain.solution.PlanningEntityCollectionProperty;
import ai.timefold.solver.core.api.domain.solution.PlanningScore;
import ai.timefold.solver.core.api.domain.solution.PlanningSolution;
import ai.timefold.solver.core.api.domain.solution.cloner.SolutionCloner;
import ai.timefold.solver.core.api.domain.valuerange.CountableValueRange;
import ai.timefold.solver.core.api.domain.valuerange.ValueRangeProvider;
import ai.timefold.solver.core.api.score.buildin.hardsoftlong.HardSoftLongScore;
import java.util.ArrayList;
import java.util.List;

/** The planning solution. */
@PlanningSolution(solutionCloner = Schedule.Cloner.class)
public final class Schedule {
  /** Points of soft score in one of the currency. */
  static final double POINTS = 1e4;

  Fleet fleet;
  /** That of the score calculator, which the moves read. */
  Board board;

  @PlanningEntityCollectionProperty List<Booking> bookings = new ArrayList<>();
  @ValueRangeProvider CountableValueRange<Run> runs = new AnyRun();
  @PlanningScore HardSoftLongScore score;

  /** For Timefold. */
  public Schedule() {}

  /** Much quicker than cloning by reflection, which is done at every new best. */
  public static final class Cloner implements SolutionCloner<Schedule> {
    @Override
    public Schedule cloneSolution(Schedule original) {
      Schedule clone = new Schedule();
      clone.fleet = original.fleet;
      clone.score = original.score;
      clone.bookings = new ArrayList<>(original.bookings.size());
      for (Booking booking : original.bookings) {
        clone.bookings.add(new Booking(booking.job, booking.run));
      }
      return clone;
    }
  }
}
