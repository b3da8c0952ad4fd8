package peer;

/** The planning value: a job's pause and its new run, which ends by the horizon and has a bin for each node. */
public record Run(int pause, Job.Place place, int start, int end, int[] bins, double cost) {
  /** Returns the cost in the score's unit. */
  long points() {
    return Math.round(cost * Schedule.POINTS);
  }
}
