/**
 * A stretch for which a job holds nodes, in milliseconds.
 * @typedef {{job: api.Job, run: api.Run, from: number, until: number, running: boolean}} Stretch
 */

/**
 * Lists what holds nodes, in order of time: by the plan, or as the scheduler alone expects.
 * @param {api.Timeline} timeline
 * @param {boolean} alone
 */
export function stretchesOf(timeline, alone) {
  /** @type {Stretch[]} */
  const stretches = [];
  /** @type {(job: api.Job, run: api.Run | undefined, end: string | undefined) => void} */
  const add = (job, run, end) => {
    if (run?.nodes && end) stretches.push({ job, run, from: Date.parse(run.start), until: Date.parse(end), running: run === job.running });
  };
  for (const job of timeline.jobs) {
    add(job, job.running, alone ? job.running?.end : job.freed);
    const next = alone ? job.expected : job.planned;
    add(job, next, next?.end);
  }
  return stretches.sort((a, b) => a.from - b.from || b.until - a.until);
}

/**
 * Whether a job needs a start, and has none inside the horizon.
 * @param {api.Job} job
 */
export const isDeferred = (job) => !job.planned && (!job.running || Boolean(job.pause));

/**
 * Returns a test for the jobs that hold every word of a search.
 * @param {string} search
 * @returns {(job: api.Job) => boolean}
 */
export function matcher(search) {
  const words = search.toLowerCase().split(/\s+/).filter(Boolean);
  return (job) => {
    if (words.length === 0) return true;
    const text = [job.id, job.name, job.user, job.team, job.class, job.running?.pool, job.planned?.pool, job.running?.nodes, job.planned?.nodes];
    const lower = text.join(" ").toLowerCase();
    return words.every((word) => lower.includes(word));
  };
}
