import { get } from "../api.js";
import { card, el, figure, figures, fill, heading, note, table } from "../dom.js";
import { capital, count, hours, percent, signed, time } from "../format.js";
import { findingNames, heldOf, limitOf, memoryOf, usedOf } from "../use.js";

/**
 * @param {string} label
 * @param {api.Range | undefined} range
 * @param {string} otherwise
 */
function rangeFigure(label, range, otherwise) {
  if (!range) return figure(label, otherwise, "");
  return figure(label, time(range.planned), range.earliest === range.latest ? "" : `between ${time(range.earliest)} and ${time(range.latest)}`);
}

/**
 * @param {api.Outcome} plan
 * @param {api.Range | undefined} end
 */
function endFigure(plan, end) {
  if (plan.stop) return figure("Then pauses", time(plan.stop), "the rest of its work comes later");
  if (plan.preempted) return figure("Preempted", time(plan.preempted), "by the scheduler, as expected now");
  return rangeFigure("Expected end", end, "Past the horizon");
}

/** @param {api.Explanation} job */
function whyCard(job) {
  const title = job.state === "left_alone" ? "Why it is not planned" : job.plan?.pause ? `Why it pauses at ${time(job.plan.pause)}` : "Why it waits";
  if (job.plan?.preempted) return card("It is expected to be preempted", el("p", { class: "lead", id: "reason" }, `${capital(job.reason ?? "")}.`));
  if (job.state === "running" && !job.plan?.pause) return card("It is running", el("p", { class: "lead", id: "reason" }, "The plan lets it run to its end."));
  return card(title,
    el("p", { class: "lead", id: "reason" }, `${capital(job.reason || "it is due to start now")}.`),
    note(job.caused ? `${capital(job.caused)}.` : "No action of Dayahead's holds it back."));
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
  : table(["~With", "Start", "End", "Pool"], help.map(({ change, outcome }) => [capital(change), time(outcome.start), time(outcome.end), outcome.pool])));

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
  main.append(body);

  /** The first report after a start reads all stored cycles, so the page does not wait for it. */
  async function addRecord() {
    /** @type {api.Daily} */
    const { starts } = await get("report?days=7");
    fill(record, starts.jobs === 0 ? "No planned job has started yet, so these ranges have no record."
      : `In the last week, ${percent(starts.hit_rate)} of ${count(starts.jobs, "job")} started within the range that was given.`);
  }

  return {
    async load(status) {
      /** @type {api.Explanation} */
      const job = await get(`jobs/${id}/why`);
      const { plan } = job;
      const runsOn = job.state === "running" && !plan?.pause;
      const shadow = status.mode === "shadow";
      document.title = `Job ${job.id} · Dayahead`;
      fill(body,
        el("div", { class: "row" },
          el("div", { class: "grow" }, heading(`Job ${job.id}`, [job.name, job.user, job.team && `team ${job.team}`, `by the plan of ${time(job.at)}`].filter(Boolean).join(" · "))),
          el("a", { href: `/?rows=racks&q=${encodeURIComponent(job.id)}` }, "Show on the timeline"),
          el("a", { href: `/what-if?ask=deadline&job=${encodeURIComponent(job.id)}` }, "Try another deadline")),
        shadow && el("p", { class: "notice" }, "In shadow mode the plan is not applied. The scheduler decides; the other times are what the plan would do."),
        plan && figures(
          job.state === "waiting" && (shadow || job.scheduler_start) && figure("The scheduler expects", time(job.scheduler_start) || "No estimate", "its own estimate of the start"),
          rangeFigure(plan.pause ? "Resumes" : "Planned start", job.start, runsOn ? "Running" : "Past the horizon"),
          endFigure(plan, job.end),
          plan.pool && figure("Pool", plan.pool, `site ${plan.site}`),
          job.deadline && figure("Deadline", time(job.deadline), plan.late ? "▲ it is planned to miss it" : "it is planned to meet it", plan.late ? "bad" : undefined)),
        record, whyCard(job),
        job.share && card("Its team's budget", el("p", { id: "share" }, `${capital(job.share)}. `, el("a", { href: "/teams" }, "All teams"))),
        job.usage && usageCard(job.usage),
        job.state === "waiting" && helpCard(job.help),
        job.alternatives.length > 0 && alternativesCard(job.alternatives));
      addRecord().catch(() => fill(record));
    },
  };
}
