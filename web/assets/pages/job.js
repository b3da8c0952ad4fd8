import { get } from "../api.js";
import { card, el, figure, figures, fill, heading, note, table } from "../dom.js";
import { basisOf, rangeFigure, riskFigure } from "../forecast.js";
import { capital, count, hours, percent, signed, time } from "../format.js";
import { findingNames, heldOf, limitOf, memoryOf, usedOf } from "../use.js";

/**
 * @param {string} deadline
 * @param {api.Range | undefined} end
 */
function deadlineFigure(deadline, end) {
  if (!end) return figure("Deadline", time(deadline), "");
  if (Date.parse(end.planned) > Date.parse(deadline)) return figure("Deadline", time(deadline), "▲ it is expected to miss it", "bad");
  return figure("Deadline", time(deadline), Date.parse(end.latest) > Date.parse(deadline) ? "it may miss it" : "it is expected to meet it");
}

/**
 * The tiles of what will happen.
 * @param {api.Explanation} job
 */
const forecastFigures = (job) => el("div", { class: "figures", id: "forecast" },
  job.start || job.unknown ? rangeFigure(job.state === "running" ? "Expected to resume" : "Expected start", job.start, job.unknown) : figure("Start", "Running", ""),
  rangeFigure("Expected end", job.end, job.unknown ? "" : "too little is known of its run time"),
  job.preemption && riskFigure(job.preemption),
  job.deadline && deadlineFigure(job.deadline, job.end),
  job.scheduler_start && figure("The scheduler expects", time(job.scheduler_start), "its own estimate of the start"));

/**
 * What the plan has for a job. Where Dayahead does not steer, none of it is carried out.
 * @param {api.Explanation} job
 * @param {boolean} isProposal
 */
function planCard({ plan, at, state, deadline }, isProposal) {
  const title = `${isProposal ? "Only a proposal: the" : "The"} plan of ${time(at)}`;
  if (!plan) return card(title, note(`It was made before the job was ${state}. The next plan has the job.`));
  const runsOn = state === "running" && !plan.pause;
  return card(title, isProposal && note("Dayahead does not steer this cluster, so the scheduler decides. The times below are what the plan would do."),
    el("div", { class: "figures", id: "plan" },
      plan.pause && figure("Pauses", time(plan.pause), ""),
      figure(plan.pause ? "Resumes" : "Planned start", time(plan.start) || (runsOn ? "Running" : "Past the horizon"), ""),
      endFigure(plan),
      plan.pool && figure("Pool", plan.pool, `site ${plan.site}`),
      deadline && figure("Deadline", time(deadline), plan.late ? "▲ it is planned to miss it" : "it is planned to meet it", plan.late ? "bad" : undefined)));
}

/** @param {api.Outcome} plan */
function endFigure(plan) {
  if (plan.stop) return figure("Then pauses", time(plan.stop), "the rest of its work comes later");
  if (plan.preempted) return figure("Preempted", time(plan.preempted), "by the scheduler, as expected now");
  return figure("Planned end", time(plan.end) || "Past the horizon", "");
}

/** @param {api.Explanation} job */
function whyCard(job) {
  /** @param {string} text */
  const lead = (text) => el("p", { class: "lead", id: "reason" }, `${capital(text)}.`);
  if (job.state === "left_alone") return card("Why it is not planned", lead(job.reason ?? ""));
  if (job.state === "running" && job.plan?.preempted) return card("It is expected to be preempted", lead(job.reason ?? ""));
  if (job.state === "running" && !job.plan?.pause) return card("It is running", lead("Dayahead has no plan to pause it"));
  return card(job.state === "running" ? `Why the plan pauses it at ${time(job.plan?.pause)}` : "Why it waits",
    lead(job.reason || "it is due to start now"),
    job.plan && note(job.caused ? `${capital(job.caused)}.` : "No action of Dayahead's holds it back."));
}

/** @param {api.JobUsage} usage */
const usageCard = ({ requested, allocated, used, findings }) => card("Requested, allocated and used",
  figures(
    figure("Requested", count(requested.gpus, "GPU"), limitOf(requested)),
    allocated && figure("Allocated", count(allocated.gpus, "GPU"), heldOf(allocated)),
    allocated && figure("Used", usedOf(used), used
      ? [`of ${hours(used.measured)} GPU-hours measured up to ${time(used.until)}`, memoryOf(used)].filter(Boolean).join("; ") : "nothing has measured its GPUs")),
  ...findings.map((f) => el("p", {}, el("b", { class: "bad" }, `${findingNames[f.kind]}. `), `${capital(f.text)}.`)));

/** @param {api.Help[]} help */
const helpCard = (help) => card("What would help", help.length === 0
  ? note("Dayahead found no change to the job that would bring it forward.")
  : table(["~With", "Start in the plan", "End", "Pool"], help.map(({ change, outcome }) => [capital(change), time(outcome.start), time(outcome.end), outcome.pool])));

/** @param {api.Alternative[]} alternatives */
const alternativesCard = (alternatives) => card("The alternatives that lost",
  note("What each would cost more than the planned run: to this job, and to those that want the same GPUs."),
  table(["Pool", "Start", "End", "#This job", "#Other jobs", "#In all", "~In the way"], alternatives.map((a) =>
    [a.pool, time(a.start), time(a.end), signed(a.own), signed(a.others), el("b", {}, signed(a.extra)), a.obstacle])));

/**
 * @param {HTMLElement} main
 * @returns {import("../main.js").Page}
 */
export default function jobPage(main) {
  const id = location.pathname.slice("/jobs/".length).replaceAll("/", "%2F");
  const [body, record] = [el("div", { class: "stack" }), note()];
  /** The time of the cycle for which the record was fetched. */
  let recordOf = "";
  main.append(body);

  /** The first report after a start reads all stored cycles, so the page does not wait for it. */
  async function addRecord() {
    /** @type {api.Daily} */
    const { starts } = await get("report?days=7");
    fill(record, starts.jobs === 0 ? "No job has yet been seen to start after its forecast, so these ranges have no record."
      : `In the last week, ${percent(starts.hit_rate)} of ${count(starts.jobs, "job")} started within the range that they were first given.`);
  }

  return {
    live: true,
    async load(status) {
      /** @type {api.Explanation} */
      const job = await get(`jobs/${id}/why`);
      const isProposal = job.forecast_at ? !job.steered : status.mode === "shadow";
      document.title = `Job ${job.id} · Dayahead`;
      fill(body,
        el("div", { class: "row" },
          el("div", { class: "grow" }, heading(`Job ${job.id}`, [job.name, job.user, job.team && `team ${job.team}`].filter(Boolean).join(" · "))),
          el("a", { href: `/?rows=racks&q=${encodeURIComponent(job.id)}` }, "Show on the timeline"),
          el("a", { href: `/what-if?ask=deadline&job=${encodeURIComponent(job.id)}` }, "Try another deadline")),
        job.forecast_at && forecastFigures(job),
        job.forecast_at ? el("div", {}, note(basisOf([job], job.forecast_at, job.learned)), record) : note("There is no forecast for this job."),
        whyCard(job),
        job.state !== "left_alone" && planCard(job, isProposal),
        job.share && card("Its team's budget", el("p", { id: "share" }, `${capital(job.share)}. `, el("a", { href: "/teams" }, "All teams"))),
        job.usage && usageCard(job.usage),
        job.state === "waiting" && job.plan && helpCard(job.help),
        job.alternatives.length > 0 && alternativesCard(job.alternatives));
      if (recordOf !== status.planned) addRecord().catch(() => fill(record));
      recordOf = status.planned ?? "";
    },
  };
}
