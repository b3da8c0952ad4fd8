package peer;

import ai.timefold.solver.core.api.score.director.ScoreDirector;
import ai.timefold.solver.core.impl.heuristic.move.AbstractMove;
import java.util.Map;

/** The move that gives some jobs other runs. */
final class Rebook extends AbstractMove<Schedule> {
  private final Map<Job, Run> runs;

  Rebook(Map<Job, Run> runs) {
    this.runs = runs;
  }

  @Override
  public boolean isMoveDoable(ScoreDirector<Schedule> director) {
    return true;
  }

  boolean isEmpty() {
    return runs.isEmpty();
  }

  @Override
  protected void doMoveOnGenuineVariables(ScoreDirector<Schedule> director) {
    runs.forEach((job, run) -> {
      Booking booking = director.getWorkingSolution().bookings.get(job.index);
      director.beforeVariableChanged(booking, "run");
      booking.run = run;
      director.afterVariableChanged(booking, "run");
    });
  }
}
