package peer;

import ai.timefold.solver.core.api.domain.entity.PlanningEntity;
import ai.timefold.solver.core.api.domain.variable.PlanningVariable;

/** The planning entity: what one job does. */
@PlanningEntity
public final class Booking {
  Job job;
  @PlanningVariable Run run;

  /** For Timefold. */
  public Booking() {}

  Booking(Job job, Run run) {
    this.job = job;
    this.run = run;
  }
}
