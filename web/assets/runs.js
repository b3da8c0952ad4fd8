import { time } from "./format.js";

/**
 * A stretch for which a job holds nodes, in milliseconds.
 * @typedef {{job: api.Job, run: api.Run, from: number, until: number, running: boolean}} Stretch
 */

/**
 * Lists what holds nodes, in order of time: by the plan, or under the scheduler alone.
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
    add(job, job.running, alone ? job.freed_alone : job.freed);
    const next = alone ? job.expected : job.planned;
    add(job, next, next?.end);
  }
  return stretches.sort((a, b) => a.from - b.from || b.until - a.until);
}

/**
 * Says what is drawn for the scheduler alone.
 * @param {api.Timeline} timeline
 */
export const aloneCaption = (timeline) => (timeline.forecast_at
  ? `One play of the scheduler alone from ${time(timeline.now)}, in which each job takes its median time and none arrives.`
  : "The scheduler's own estimate, with any steering in force.");

/**
 * Whether a job needs a start, and has none inside the horizon.
 * @param {api.Job} job
 */
export const isDeferred = (job) => !job.planned && (!job.running || Boolean(job.pause));

/**
 * Whether a job ran when the cluster was last read, which may be after the plan was made.
 * @param {api.Job} job
 */
export const runsNow = (job) => job.since === "started" || (Boolean(job.running) && job.since !== "requeued");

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
