package peer;

import ai.timefold.solver.core.api.domain.valuerange.CountableValueRange;
import java.util.Collections;
import java.util.Iterator;
import java.util.Random;

/** The value range. Runs are far too many to list, so the moves make them. */
final class AnyRun implements CountableValueRange<Run> {
  @Override
  public boolean contains(Run run) {
    return run != null;
  }

  @Override
  public boolean isEmpty() {
    return false;
  }

  @Override
  public long getSize() {
    return 2; // With fewer, Timefold sees nothing to search.
  }

  @Override
  public Run get(long index) {
    throw new UnsupportedOperationException("runs have no order");
  }

  @Override
  public Iterator<Run> createOriginalIterator() {
    return Collections.emptyIterator();
  }

  @Override
  public Iterator<Run> createRandomIterator(Random random) {
    throw new UnsupportedOperationException("only the moves make runs");
  }
}
