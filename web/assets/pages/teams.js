import { get } from "../api.js";
import { key } from "../colours.js";
import { card, el, figure, figures, fill, heading, note, table } from "../dom.js";
import { MINUTE, duration, hours, percent, span, time, whole } from "../format.js";

/** @param {number} seconds */
const waitOf = (seconds) => (seconds * 1000 < 2 * MINUTE ? `${whole(seconds)} s` : span(seconds * 1000));

/**
 * Draws delivered hours as a bar, and owed hours as a mark on it.
 * @param {api.TeamShare} team
 * @param {number} most the hours of a full bar
 * @param {boolean} budgets
 */
function gauge(team, most, budgets) {
  /** @type {(kind: string, size: number) => HTMLElement} */
  const part = (kind, size) => el("i", { class: kind, "--size": percent(size / most, 2) });
  return el("div", { class: "gauge", "aria-hidden": "true" },
    ...(budgets ? [part("charged", team.charged_hours), part("free", team.free_hours), part("owed", team.owed_hours)] : [part("charged", team.delivered_hours)]));
}

/** @param {api.Shares} shares */
function treeCard({ teams, budgets }) {
  const most = Math.max(...teams.flatMap((team) => [team.delivered_hours, team.owed_hours]));
  const parents = new Set(teams.map((team) => team.parent));
  /** @type {Map<string | undefined, number>} */
  const depths = new Map();
  const rows = teams.map((team) => {
    depths.set(team.name, (depths.get(team.parent) ?? -1) + 1);
    const name = el(parents.has(team.name) ? "b" : "span", { class: "branch", "--depth": depths.get(team.name) }, team.name);
    const short = team.delivered_hours < 0.95 * team.owed_hours;
    const delivered = short ? el("b", { class: "bad", title: "Under 95% of what it is owed" }, `▼ ${hours(team.delivered_hours)}`) : hours(team.delivered_hours);
    const figured = budgets ? [percent(team.share, 1), hours(team.owed_hours), delivered, hours(team.charged_hours), hours(team.free_hours)] : [delivered];
    return [name, ...figured, gauge(team, most, budgets), whole(team.running_gpus), whole(team.waiting_gpus)];
  });
  const heads = budgets ? ["#Share", "#Owed", "#Delivered", "#Charged", "#Free"] : ["#Delivered"];
  return card(budgets ? "Owed against delivered" : "Delivered",
    note(budgets
      ? "In GPU-hours. A team is owed its share of all hours delivered, or what it asked for if that is less. Free hours lay beyond its budget."
      : "In GPU-hours. No budgets are set, so no team is owed anything. The configuration's sharing section sets them."),
    budgets && el("div", { class: "legend" }, key("Charged", "series-0"), key("Free", "series-1", "hatched"), key("Owed", "text", "mark")),
    rows.length === 0 ? note("No team has a job yet.") : table(["Team", ...heads, "", "#GPUs running", "#GPUs waiting"], rows));
}

/** @param {api.SizedWait[]} waits */
const waitsCard = (waits) => card("Waits by size", note("From submission to the first start."), waits.length === 0
  ? note("No job has started yet.")
  : table(["GPUs", "#Jobs", "#Median", "#Nine in ten within"], waits.map((w) => [w.size, whole(w.jobs), waitOf(w.p50_seconds), waitOf(w.p90_seconds)])));

/** @param {api.Shares} s */
function fleetFigures(s) {
  /** @param {string} value */
  const watched = (value) => (s.watched_hours > 0 ? value : "–");
  return figures(
    s.budgets && figure("Owed hours delivered", percent(s.owed_delivered, 1), "over all teams"),
    figure("Occupancy", watched(percent(s.occupancy, 1)), `of ${hours(s.watched_hours)} GPU-hours watched`),
    figure("Fragmentation", watched(percent(s.fragmentation, 1)), "free on partly used nodes"),
    figure("Idle under reservations", watched(hours(s.reserved_idle_hours)), "GPU-hours kept for booked jobs"),
    figure("Idle as headroom", watched(hours(s.headroom_idle_hours)), "GPU-hours kept for short jobs"));
}

/**
 * @param {HTMLElement} main
 * @returns {import("../main.js").Page}
 */
export default function teamsPage(main) {
  return {
    async load() {
      /** @type {api.Shares} */
      const shares = await get("teams");
      fill(main, heading("Teams", `How the own GPUs were shared in the ${span(duration(shares.window))} up to ${time(shares.at)}.`),
        fleetFigures(shares), treeCard(shares), waitsCard(shares.waits));
    },
  };
}
