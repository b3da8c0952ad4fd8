// The table of jobs under the timeline.

import { button, choice, el, empty, fill, jobLink, jobPath, note, parameter, remember, small, table } from "./dom.js";
import { time, whole } from "./format.js";
import { isDeferred } from "./runs.js";

const PER_PAGE = 25;

/** @type {Record<string, [string, (job: api.Job) => unknown]>} */
const tabs = {
  waiting: ["Waiting", (job) => !job.running],
  running: ["Running", (job) => job.running],
  differs: ["Unlike the scheduler", (job) => job.differs],
  late: ["Late", (job) => job.late],
  paused: ["Paused", (job) => job.pause || job.stop],
  preempted: ["To be preempted", (job) => job.preempted],
  rented: ["Rented", (job) => job.rented],
  deferred: ["Deferred", isDeferred],
  all: ["All", () => true],
};

/**
 * @param {api.Job} job
 * @param {api.Run | undefined} run
 */
function endOf(job, run) {
  if (job.stop) return ["not planned", small(`pauses ${time(job.stop)}`)];
  if (job.preempted) return ["not planned", small(`preempted ${time(job.preempted)}`)];
  return time(run?.end);
}

/** @param {api.Job} job */
function rowOf(job) {
  const run = isDeferred(job) ? undefined : job.planned ?? job.running;
  const start = job.pause ? `pauses ${time(job.pause)}` : job.running ? "running" : time(job.planned?.start) || "deferred";
  return [
    [jobLink(job.id), small(job.name)], [job.team, small(job.class)], whole(job.gpus),
    [start, small(job.pause ? job.planned && `resumes ${time(job.planned.start)}` : job.expected && `scheduler: ${time(job.expected.start)}`)],
    endOf(job, run),
    job.late ? el("b", { class: "bad" }, `▲ ${time(job.deadline)}`) : time(job.deadline), run?.pool, job.reason,
  ];
}

export class Queue {
  element = el("section", { class: "card", id: "queue" });
  /** @type {api.Job[]} */
  #jobs = [];
  /** @type {api.LeftAlone[]} */
  #leftAlone = [];
  #page = 0;

  /**
   * @param {api.Job[]} jobs
   * @param {api.LeftAlone[]} leftAlone
   */
  show(jobs, leftAlone) {
    [this.#jobs, this.#leftAlone] = [jobs, leftAlone];
    this.#draw(this.#page);
  }

  /** @param {number} page */
  #draw(page) {
    // Whoever looks for a job may not know that it runs.
    const tab = Object.hasOwn(tabs, parameter("show")) ? parameter("show") : parameter("q") ? "all" : "waiting";
    const labels = Object.fromEntries(Object.entries(tabs).map(([name, [label, holds]]) => [name, `${label} ${whole(this.#jobs.filter(holds).length)}`]));
    labels.alone = `Left alone ${whole(this.#leftAlone.length)}`;
    const alone = parameter("show") === "alone";
    const jobs = this.#jobs.filter(tabs[tab][1]);
    const total = alone ? this.#leftAlone.length : jobs.length;
    this.#page = Math.max(0, Math.min(page, Math.ceil(total / PER_PAGE) - 1));
    const [first, end] = [this.#page * PER_PAGE, Math.min(total, (this.#page + 1) * PER_PAGE)];
    fill(this.element,
      el("div", { class: "row" }, el("h2", {}, "Jobs"), choice("Jobs", labels, alone ? "alone" : tab, (value) => {
        remember("show", value);
        this.#draw(0);
      })),
      total === 0 && empty("No job is in this list", "Try another list, or fewer words in the search. A new job is listed with the next plan. ",
        /^\S+$/.test(parameter("q")) && el("a", { href: jobPath(parameter("q")) }, `Ask about job ${parameter("q")} now`)),
      total > 0 && (alone
        ? table(["Name", "Kind", "~Why it is not planned"], this.#leftAlone.slice(first, end).map((l) => [l.kind === "job" ? jobLink(l.id) : l.id, l.kind, l.reason]))
        : table(["Job", "Team", "#GPUs", "Start", "End", "Deadline", "Pool", "~Why it waits"], jobs.slice(first, end).map(rowOf))),
      total > PER_PAGE && el("div", { class: "row" },
        button("Previous", () => this.#draw(this.#page - 1), { disabled: first === 0 }),
        button("Next", () => this.#draw(this.#page + 1), { disabled: end === total }),
        note(`${whole(first + 1)}–${whole(end)} of ${whole(total)}`)));
  }
}
