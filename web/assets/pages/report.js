import { get, request } from "../api.js";
import { button, card, el, empty, figure, figures, fill, heading, note, table } from "../dom.js";
import { count, dateOf, duration, percent, span, whole } from "../format.js";

/** @param {api.StartError} error */
const missOf = (error) => (error.jobs ? span(duration(error.median)) : "–");

/** @param {api.Starts} starts */
const hitsOf = (starts) => (starts.jobs ? percent(starts.hit_rate) : "–");

/** A plain link could not send the token. */
async function download() {
  const href = URL.createObjectURL(await (await request("report.csv")).blob());
  el("a", { href, download: "dayahead-report.csv" }).click();
  URL.revokeObjectURL(href);
}

/** @param {api.Daily} daily */
function draw({ days, starts }) {
  /** @param {api.Day} day */
  const date = (day) => dateOf(`${day.date}T12:00`);
  return [
    figures(
      figure("Started within their first range", hitsOf(starts), `of ${count(starts.jobs, "job")} that were given one while they waited; the aim is 80%`),
      figure("Dayahead's first forecast was off by", missOf(starts.plan), `median of ${count(starts.plan.jobs, "job")}${starts.scheduler.jobs ? " that both estimated" : ""}`),
      figure("The scheduler's first estimate was off by", missOf(starts.scheduler), starts.scheduler.jobs ? "median of the same jobs" : "it gave none")),
    card("Where the plan differs", note("Waiting jobs by their planned start against the forecast for the scheduler alone. Each counts once a day."),
      table(["Day", "#Cycles", "#Failed", "#Earlier", "#Later", "#The same", "#No estimate", "#Paused", "#Moved", "#Rented"], days.map((d) =>
        [date(d), ...[d.cycles, d.failed, d.earlier, d.later, d.same, d.no_estimate, d.pauses, d.moves, d.rented].map(whole)]))),
    card("First forecasts against the real starts", table(["Day", "#Started", "#In range", "#Compared", "#Dayahead off by", "#Scheduler off by"], days.map((d) =>
      [date(d), whole(d.starts.jobs), hitsOf(d.starts), whole(d.starts.plan.jobs), missOf(d.starts.plan), missOf(d.starts.scheduler)]))),
  ];
}

/**
 * @param {HTMLElement} main
 * @returns {import("../main.js").Page}
 */
export default function reportPage(main) {
  const body = el("div", { class: "stack" });
  main.append(el("div", { class: "row" },
    el("div", { class: "grow" }, heading("Report", "The plans against the scheduler, and the forecasts against the real starts, by day. Differences are not savings: dayahead simulate estimates those.")),
    button("Download CSV", download)), body);
  return {
    async load() {
      /** @type {api.Daily} */
      const daily = await get("report");
      fill(body, ...(daily.days.length > 0 ? draw(daily) : [empty("No cycle is stored for the last two weeks", "The report fills as Dayahead runs.")]));
    },
  };
}
