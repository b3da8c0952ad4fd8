import { causeOf, get, getOfCycle, post } from "../api.js";
import { button, card, el, figure, figures, fill, heading, jobLink, note, parameter, small, table } from "../dom.js";
import { HOUR, capital, count, hourOf, money, percent, signed, termsOf, time, whole } from "../format.js";

const SHOWN = 15;
const CYCLES = 12;

/** @param {api.Score} score */
function termsCard({ summary, previous }) {
  return card("Cost by term", table(["Term", "", "#Cost", "#Change"], termsOf((previous ?? summary).terms, summary.terms).map((term) => {
    const bar = el("div", { class: "bar" });
    bar.style.width = percent(term.after / summary.cost, 1);
    return [term.name, bar, money(term.after), previous && signed(term.after - term.before)];
  })));
}

/** @param {api.Score} score */
function causesCard({ previous, causes }) {
  if (!previous) return card("Since the last plan", note("No earlier plan is kept. Changes appear here from the next cycle on."));
  /** @type {[string, number][]} */
  const rows = [
    ["Jobs submitted", causes.submitted], ["Jobs started", causes.started], ["Jobs ended", causes.ended], ["… ahead of their forecast", causes.ended_early],
    ["Running jobs whose forecast end moved back", causes.overrunning], ["Jobs back in the queue", causes.requeued],
    ["Nodes that went down", causes.nodes_down], ["Nodes that came back", causes.nodes_back],
  ];
  return card(`Since the plan of ${time(previous.at)}`, table(["What happened", "#Count"], rows.map(([label, n]) => [label, whole(n)])));
}

/** @param {api.Run | undefined} run */
const runCell = (run) => (run ? [time(run.start), small(run.pool)] : "no start");

/** @param {api.Change[]} changes */
const changesCard = (changes) => card("What the plan changed", changes.length === 0 ? note("No job's start, pool or pause has changed.")
  : table(["Job", "#GPUs", "Change", "Before", "Now", "~Why it waits"], changes.slice(0, SHOWN).map((c) =>
    [jobLink(c.id), whole(c.gpus), c.kind, c.kind === "paused" ? "running" : runCell(c.before), c.kind === "runs on" ? "running" : runCell(c.after), c.reason])),
changes.length > SHOWN && note(`And ${count(changes.length - SHOWN, "smaller job")}.`));

/** @param {api.Score} score */
function pricesCard({ prices, from }) {
  const hours = Math.max(0, ...prices.map((price) => price.hourly.length));
  // One dear hour must not wash out all the others.
  const sorted = prices.flatMap((price) => price.hourly).filter((worth) => worth > 0).sort((a, b) => a - b);
  const dear = sorted[Math.floor(0.95 * sorted.length)] ?? 1;
  const columns = [...Array(hours).keys()];
  return card("The price of a GPU-hour",
    note("In euros, by pool and hour: what the known jobs would gain from one more GPU. The last column is roughly what another rack would save up to the horizon."),
    el("div", { class: "scroll" }, el("table", { class: "heat" },
      el("thead", {}, el("tr", {}, el("th", {}, "Pool"), ...columns.map((h) => el("th", {}, h % 2 === 0 && hourOf(Date.parse(from) + h * HOUR))), el("th", {}, "Another rack"))),
      el("tbody", {}, ...prices.map((price) => el("tr", {}, el("td", {}, price.pool),
        ...columns.map((h) => price.hourly[h] ?? 0).map((worth) =>
          el("td", { class: "cell", "--heat": Math.min(1, worth / dear) }, worth < 0.05 ? "·" : worth.toFixed(worth < 9.95 ? 1 : 0))),
        el("td", { title: count(price.rack_gpus, "GPU") }, el("b", {}, money(price.rack_worth)))))))));
}

/** @param {api.Cycle[]} cycles */
const cyclesTable = (cycles) => table(["Cycle", "#Cost", "#Bound", "#Running", "#Waiting", "~Outcome", ""], cycles.map((c) => (c.planned
  ? [el("a", { href: `/score?cycle=${c.id}` }, time(c.at)), money(c.cost), money(c.bound), whole(c.running), whole(c.waiting),
    c.errors?.join("; ") ?? "planned", el("a", { href: `/?cycle=${c.id}` }, "Timeline")]
  : [time(c.at), "", "", "", "", el("span", { class: "bad" }, `failed: ${c.errors?.join("; ")}`), ""])));

/**
 * @param {HTMLElement} main
 * @returns {import("../main.js").Page}
 */
export default function scorePage(main) {
  const [body, history] = [el("div", { class: "stack" }), el("section", { class: "card", id: "cycles" })];
  const said = el("span", { class: "muted", role: "status" });
  const replan = button("Plan again now", () => post("replan").then(
    () => fill(said, "Asked. The new plan appears by itself."), (error) => fill(said, capital(causeOf(error)))));
  let listed = CYCLES;

  async function listCycles() {
    /** @type {api.Cycle[]} */
    const cycles = await get(`cycles?limit=${listed}`);
    fill(history, el("h2", {}, "Cycles"), cyclesTable(cycles), cycles.length === listed && el("div", {}, button("Earlier cycles", () => {
      listed = Math.min(4 * listed, 1000);
      return listCycles();
    })));
  }

  main.append(el("div", { class: "row" },
    el("div", { class: "grow" }, heading("Score", "What the plan costs up to its horizon, and how far it can be from the best one.")), said, replan), body, history);
  return {
    async load(status) {
      /** @type {[api.Score, void]} */
      const [score] = await Promise.all([getOfCycle("score", status), listCycles()]);
      const { summary, previous } = score;
      replan.hidden = status.reader.role !== "operator" || Boolean(parameter("cycle"));
      fill(said);
      fill(body,
        figures(
          figure(`Cost of the ${time(summary.at)} plan`, money(summary.cost), previous ? `${signed(summary.cost - previous.cost)} since the last plan` : "the first plan"),
          figure("Bound", money(summary.bound), "no plan can cost less"),
          figure("Gap", percent(summary.gap, 1), `a better plan would save at most ${money(summary.cost - summary.bound)}`)),
        el("div", { class: "columns" }, termsCard(score), causesCard(score)),
        pricesCard(score), previous && changesCard(score.changes),
        summary.warnings.length > 0 && el("section", { class: "card", id: "warnings" },
          el("h2", {}, "Warnings"), el("ul", {}, ...summary.warnings.map((text) => el("li", {}, text)))));
    },
  };
}
