package peer;

import ai.timefold.solver.core.api.score.director.ScoreDirector;
import ai.timefold.solver.core.api.solver.phase.PhaseCommand;
import ai.timefold.solver.core.impl.heuristic.selector.move.factory.MoveIteratorFactory;
import java.util.Iterator;
import java.util.Random;
import java.util.function.BooleanSupplier;
import java.util.stream.Stream;

/** Gives Timefold its first plan and its moves. */
public final class Moves implements PhaseCommand<Schedule>, MoveIteratorFactory<Schedule, Rebook> {
  private Rebuilder rebuilder;
  private long temperature;

  @Override
  public void changeWorkingSolution(ScoreDirector<Schedule> director, BooleanSupplier terminated) {
    Rebuilder builder = new Rebuilder(director.getWorkingSolution(), new Random(0));
    Board board = director.getWorkingSolution().board;
    for (Job job : builder.byUrgency()) {
      for (int tries = 0; tries <= builder.forcedTries(job) && !terminated.getAsBoolean(); tries++) {
        long points = board.points;
        builder.place(job, tries > 0);
        boolean better = board.overfull == 0 && board.points < points;
        Rebook move = builder.takeBack();
        if (better) {
          move.doMoveOnGenuineVariables(director);
        }
      }
    }
    director.triggerVariableListeners();
  }

  @Override
  public long getSize(ScoreDirector<Schedule> director) {
    return director.getWorkingSolution().bookings.size();
  }

  @Override
  public Iterator<Rebook> createOriginalMoveIterator(ScoreDirector<Schedule> director) {
    throw new UnsupportedOperationException("these moves come only at random");
  }

  @Override
  public Iterator<Rebook> createRandomMoveIterator(ScoreDirector<Schedule> director, Random random) {
    if (rebuilder == null) {
      rebuilder = new Rebuilder(director.getWorkingSolution(), random);
      temperature = Peer.temperature(director.getWorkingSolution());
    }
    Board board = director.getWorkingSolution().board;
    return Stream.generate(() -> next(board)).limit(rebuilder.idle() ? 0 : Long.MAX_VALUE).iterator();
  }

  /** Spares Timefold most changes that it would only do and undo: the empty, the invalid and the far too dear. */
  private Rebook next(Board board) {
    long points = board.points;
    for (int tries = 1; ; tries++) {
      rebuilder.change();
      boolean hopeful = board.overfull == 0 && board.points - points < 10 * temperature;
      Rebook move = rebuilder.takeBack();
      if (hopeful && !move.isEmpty() || tries == 20) {
        return move;
      }
    }
  }
}
