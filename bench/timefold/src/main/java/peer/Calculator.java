package peer;

import ai.timefold.solver.core.api.score.buildin.hardsoftlong.HardSoftLongScore;
import ai.timefold.solver.core.api.score.calculator.IncrementalScoreCalculator;

/** The incremental score. Hard is the slots in which a new run is on an overfull bin, and soft the cost. */
public final class Calculator implements IncrementalScoreCalculator<Schedule, HardSoftLongScore> {
  private Board board;

  @Override
  public void resetWorkingSolution(Schedule schedule) {
    board = schedule.board = new Board(schedule.fleet, schedule.bookings);
  }

  @Override
  public void afterVariableChanged(Object entity, String variable) {
    Booking booking = (Booking) entity;
    board.put(booking.job, booking.run);
  }

  @Override
  public HardSoftLongScore calculateScore() {
    return HardSoftLongScore.of(-board.overfull, -board.points);
  }

  // The board remembers each job's run, and jobs neither come nor go.

  @Override
  public void beforeVariableChanged(Object entity, String variable) {}

  @Override
  public void beforeEntityAdded(Object entity) {}

  @Override
  public void afterEntityAdded(Object entity) {}

  @Override
  public void beforeEntityRemoved(Object entity) {}

  @Override
  public void afterEntityRemoved(Object entity) {}
}
