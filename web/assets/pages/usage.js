import { get } from "../api.js";
import { card, choice, el, empty, figure, figures, fill, heading, jobLink, note, parameter, remember, small, table } from "../dom.js";
import { capital, count, hours, percent, time, whole } from "../format.js";
import { busyShare, findingNames, heldOf, limitOf, memoryOf, usedOf } from "../use.js";

/** @param {api.UsageSum} sum */
const usedHours = (sum) => (sum.used_hours === undefined ? "Unknown" : `${sum.at_most ? "≤ " : ""}${hours(sum.used_hours)}`);

/** @param {api.UsageSum} sum */
const idleRuns = (sum) => (sum.used_hours === undefined ? "Unknown" : whole(sum.idle));

/** @param {api.UsageSum} sum */
const teamRow = (sum) => [
  sum.team ? el("a", { href: `/usage?team=${encodeURIComponent(sum.team)}` }, sum.team) : "(none)", whole(sum.runs),
  [hours(sum.requested_hours), sum.unlimited > 0 && small(`and ${whole(sum.unlimited)} unlimited`)], hours(sum.allocated_hours), hours(sum.measured_hours),
  usedHours(sum), whole(sum.over_requested), idleRuns(sum), whole(sum.partly_running),
];

/** @param {api.JobUsage} job */
function jobRow({ id, name, user, team, requested, allocated, used, findings }) {
  return [
    [allocated?.ended ? id : jobLink(id), small(name)], [user, small(team)],
    [count(requested.gpus, "GPU"), small(limitOf(requested))], allocated && [count(allocated.gpus, "GPU"), small(heldOf(allocated))],
    [usedOf(used), small(memoryOf(used))],
    findings.map((f) => el("div", {}, el("b", {}, `${findingNames[f.kind]}. `), `${capital(f.text)}. `, el("span", { class: "muted" }, time(f.at)))),
  ];
}

/** @param {api.UsageSum} total */
const totals = (total) => figures(
  figure("Requested", hours(total.requested_hours), `GPU-hours by time limit${total.unlimited ? `, and ${count(total.unlimited, "run")} with none` : ""}`),
  figure("Allocated", hours(total.allocated_hours), `GPU-hours held by ${count(total.runs, "run")}`),
  figure("Used", busyShare(total.used_hours, total.measured_hours, total.at_most), total.used_hours === undefined
    ? "neither accounting nor a Prometheus tells" : `of the ${percent(total.measured_hours / total.allocated_hours)} of them that were measured`),
  figure("Over-requested limits", whole(total.over_requested), "runs that took under a quarter"),
  figure("Held idle GPUs", idleRuns(total), "of the runs that were measured"),
  figure("Partly running", whole(total.partly_running), "gangs with members missing or idle"));

/**
 * @param {HTMLElement} main
 * @returns {import("../main.js").Page}
 */
export default function usagePage(main) {
  const [body, team] = [el("div", { class: "stack" }), parameter("team")];
  main.append(heading(team ? `Usage of team ${team}` : "Usage", "What the runs of the last two weeks asked for, were given and used. ",
    team && el("a", { href: "/usage" }, "All teams")), body);

  async function load() {
    const show = parameter("show") === "all" ? "all" : "findings";
    /** @type {api.UsageReport} */
    const { total, teams, jobs, more } = await get(`usage?${new URLSearchParams({ show, team })}`);
    if (total.runs === 0) return fill(body, empty("No job has held a GPU in the last two weeks", "The page fills as Dayahead runs."));
    const pick = choice("Runs", { findings: "With findings", all: "All" }, show, (value) => {
      remember("show", value);
      load().catch(() => location.reload());
    });
    fill(body, totals(total),
      card("By team", note("In GPU-hours. Used is a part of measured; of the other hours nothing is known. The last three columns count runs."),
        table(["Team", "#Runs", "#Requested", "#Allocated", "#Measured", "#Used", "#Over-requested", "#Idle GPUs", "#Partly running"], teams.map(teamRow))),
      el("section", { class: "card", id: "runs" }, el("div", { class: "row" }, el("h2", {}, "Runs"), pick),
        jobs.length === 0 ? note("No run has a finding.") : table(["Job", "User", "Requested", "Allocated", "Used", "~Findings"], jobs.map(jobRow)),
        more > 0 && note(`And ${count(more, "smaller run")}. Pick a team to see more of its own.`)));
  }
  return { load };
}
