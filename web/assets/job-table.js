// The table of jobs under the timeline.

import { choice, el, empty, fill, jobLink, jobPath, note, parameter, remember, small, table } from "./dom.js";
import { basisOf, rangeCell, reasonOf, riskOf } from "./forecast.js";
import { time, whole } from "./format.js";
import { paged } from "./pager.js";
import { isDeferred, runsNow } from "./runs.js";

/** @typedef {import("./dom.js").Child} Child */

/**
 * The jobs by the plan, or under the scheduler alone.
 * @typedef {object} View
 * @property {Record<string, [string, (job: api.Job) => unknown]>} tabs the label and the test of each list
 * @property {string[]} heads
 * @property {(job: api.Job) => (Child | Child[])[]} cells those after the job's name, team and size
 */

const PER_PAGE = 25;

/**
 * The cell of a job's expected start, which for a job that keeps running has its risk of preemption.
 * @param {api.Job} job
 */
function startCell(job) {
  const { forecast } = job;
  if (!runsNow(job)) return forecast ? rangeCell(forecast.start) : ["no forecast"];
  if (forecast?.start) return ["running", small(`resumes ${time(forecast.start.expected)}`)];
  return ["running", small(forecast?.preemption && `preemption ${riskOf(forecast.preemption)}`)];
}

/**
 * @param {api.Job} job
 * @param {boolean | undefined} late
 */
const deadlineCell = (job, late) => (late ? el("b", { class: "bad" }, `▲ ${time(job.deadline)}`) : time(job.deadline));

/** @param {api.Job} job */
const whyCell = (job) => (job.forecast && !runsNow(job) ? reasonOf(job.forecast) : job.since !== "started" && job.reason);

/**
 * What the plan has for a job: its start or pause, and below that its end.
 * @param {api.Job} job
 */
function planCell(job) {
  if (job.since) return [el("span", { class: "muted" }, `${job.since} since`)];
  if (job.preempted) return [`preempted ${time(job.preempted)}`];
  if (job.pause) return [`pauses ${time(job.pause)}`, small(job.planned && `resumes ${time(job.planned.start)}`)];
  if (isDeferred(job)) return ["deferred"];
  return [job.planned ? `starts ${time(job.planned.start)}` : "runs on", small(job.stop ? `pauses ${time(job.stop)}` : `ends ${time((job.planned ?? job.running)?.end)}`)];
}

/**
 * @param {boolean} steered whether any of the plan is carried out
 * @returns {View}
 */
const planView = (steered) => ({
  tabs: {
    differs: ["Unlike the scheduler", (job) => job.differs],
    late: ["Late", (job) => job.late],
    paused: ["Paused", (job) => job.pause || job.stop],
    preempted: ["To be preempted", (job) => job.preempted],
    rented: ["Rented", (job) => job.rented],
    deferred: ["Deferred", (job) => !job.since && isDeferred(job)],
  },
  heads: ["Expected start", "Expected end", steered ? "Plan" : "Plan (a proposal)", "Deadline", "~Why it waits"],
  cells: (job) => [
    startCell(job), job.forecast && rangeCell(job.forecast.end),
    [...planCell(job), !job.since && !isDeferred(job) && small((job.planned ?? job.running)?.pool)], deadlineCell(job, job.late), whyCell(job),
  ],
});

/**
 * Without forecasts, the scheduler's own estimate is all that there is.
 * @param {api.Job} job
 */
const startAlone = (job) => (job.forecast ? job.forecast.start_alone : job.expected?.start);

/**
 * When a job next starts or ends under the scheduler alone, in milliseconds. An unknown time comes after all others.
 * @param {api.Job} job
 */
const nextAlone = (job) => Date.parse((runsNow(job) ? job.forecast?.end_alone ?? job.freed_alone : startAlone(job)) ?? "") || Number.MAX_SAFE_INTEGER;

/**
 * @param {string} horizon
 * @returns {View}
 */
const aloneView = (horizon) => ({
  tabs: {
    differs: ["Unlike the plan", (job) => job.differs],
    late: ["Late", (job) => job.forecast?.late_alone],
    preempted: ["May be preempted", (job) => job.forecast?.preemption],
    deferred: ["Past the horizon, or unknown", (job) => !runsNow(job) && !(Date.parse(startAlone(job) ?? "") < Date.parse(horizon))],
  },
  heads: ["Start alone", "End alone", "Pool", "Deadline", "~Why it waits"],
  cells(job) {
    const { forecast } = job;
    // Where Dayahead does not steer, the forecast is of the scheduler alone.
    const times = forecast && !forecast.steered ? [startCell(job), rangeCell(forecast.end)] : [
      runsNow(job) ? "running" : [time(startAlone(job)) || "unknown", small(forecast?.start && `with steering ${time(forecast.start.expected)}`)],
      time(forecast ? forecast.end_alone : (job.running ?? job.expected)?.end) || "unknown",
    ];
    const reason = forecast && !runsNow(job) && `${forecast.steered ? "With steering: " : ""}${reasonOf(forecast)}`;
    return [...times, !job.since && (job.running ?? job.expected)?.pool, deadlineCell(job, forecast?.late_alone), reason];
  },
});

export class JobTable {
  element = el("section", { class: "card", id: "queue" });
  /** @type {api.Job[]} */
  #jobs = [];
  /** @type {api.LeftAlone[]} */
  #leftAlone = [];
  #view = planView(false);
  #basis = "";
  #page = 0;

  /**
   * @param {api.Timeline} timeline
   * @param {boolean} alone whether to show the scheduler alone, in place of the plan
   * @param {api.Job[]} jobs those of the timeline's jobs that are to be listed
   * @param {api.LeftAlone[]} leftAlone
   */
  show(timeline, alone, jobs, leftAlone) {
    const forecasts = timeline.jobs.flatMap((job) => job.forecast ?? []);
    const steered = forecasts.length === 0 || forecasts.some((forecast) => forecast.steered);
    [this.#jobs, this.#leftAlone] = [jobs.filter((job) => job.since !== "ended"), leftAlone];
    if (alone) this.#jobs.sort((a, b) => nextAlone(a) - nextAlone(b));
    this.#view = alone ? aloneView(timeline.until) : planView(steered);
    if (!timeline.forecast_at) this.#basis = "This plan has no forecasts.";
    else if (alone && steered) this.#basis = "Where Dayahead steers, the times are those of one play of the scheduler without its actions, and have no range.";
    else this.#basis = basisOf(forecasts, timeline.forecast_at, timeline.learned);
    this.#draw(this.#page);
  }

  /** @param {number} page */
  #draw(page) {
    /** @type {View["tabs"]} */
    const tabs = { waiting: ["Waiting", (job) => !runsNow(job)], running: ["Running", runsNow], ...this.#view.tabs, all: ["All", () => true] };
    // Whoever looks for a job may not know that it runs.
    const tab = Object.hasOwn(tabs, parameter("show")) ? parameter("show") : parameter("q") ? "all" : "waiting";
    const labels = Object.fromEntries(Object.entries(tabs).map(([name, [label, holds]]) => [name, `${label} ${whole(this.#jobs.filter(holds).length)}`]));
    labels.alone = `Left alone ${whole(this.#leftAlone.length)}`;
    const leftAlone = parameter("show") === "alone";
    /** @type {(api.Job | api.LeftAlone)[]} */
    const items = leftAlone ? this.#leftAlone : this.#jobs.filter(tabs[tab][1]);
    const { page: turned, shown, buttons } = paged(items, PER_PAGE, page, (next) => this.#draw(next));
    this.#page = turned;
    const rows = shown.map((item) => ("kind" in item ? [item.kind === "job" ? jobLink(item.id) : item.id, item.kind, item.reason]
      : [[jobLink(item.id), small(item.name)], [item.team, small(item.class)], whole(item.gpus), ...this.#view.cells(item)]));
    fill(this.element,
      el("div", { class: "row" }, el("h2", {}, "Jobs"), choice("Jobs", labels, leftAlone ? "alone" : tab, (value) => {
        remember("show", value);
        this.#draw(0);
      })),
      rows.length === 0 && empty("No job is in this list", "Try another list, or fewer words in the search. ",
        /^\S+$/.test(parameter("q")) && el("a", { href: jobPath(parameter("q")) }, `Ask about job ${parameter("q")} now`)),
      rows.length > 0 && table(leftAlone ? ["Name", "Kind", "~Why it is not planned"] : ["Job", "Team", "#GPUs", ...this.#view.heads], rows),
      buttons, !leftAlone && rows.length > 0 && note(this.#basis));
  }
}
