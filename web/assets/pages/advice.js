import { causeOf, get, post } from "../api.js";
import { button, card, el, empty, fill, heading, jobLink, note, table } from "../dom.js";
import { capital, count, duration, money, span, time } from "../format.js";

/** @type {Record<string, string>} */
const whyEmpty = {
  shadow: "In shadow mode Dayahead only plans and compares. Set mode: advisor to be asked about each change.",
  advisor: "The scheduler is doing what the plan wants. New advice appears here by itself.",
  autonomous: "In autonomous mode Dayahead acts by itself, and the journal lists what it did. To try advice, use advisor mode.",
};

/** @type {Record<string, string | undefined>} */
const tones = { applied: "good", failed: "bad" };

/** @param {api.Loser} loser */
const loserLine = ({ job, paused, delay, cost }) =>
  el("li", {}, jobLink(job), ` ${[paused && "is paused", delay && `ends ${span(duration(delay))} later`].filter(Boolean).join(" and ") || "is set back"}, which costs ${money(cost)}`);

/**
 * @param {api.Advice} advice
 * @param {boolean} operator
 * @param {(advice: api.Advice, decision: string) => unknown} decide
 */
function adviceCard(advice, operator, decide) {
  const { id, losers = [], covers = [] } = advice;
  const paused = losers.filter((loser) => loser.paused).length;
  /** @type {(label: string, style?: string) => HTMLElement} */
  const decision = (label, style) => button(label, () => decide(advice, label.toLowerCase()), {
    class: style, "data-key": `${label} ${id}`, "aria-label": `${label}: ${advice.title}`, disabled: !operator,
  });
  return el("article", { class: "card", "data-advice": id },
    el("div", { class: "row" },
      el("div", { class: "grow" }, el("h2", {}, capital(advice.title)), note(`${capital(advice.reason)}. Open until ${time(advice.expires)}.`)),
      el("b", { class: "good" }, `Saves ${money(advice.gain)}`), decision("Approve", "primary"), decision("Reject")),
    losers.length > 0 && el("details", {},
      el("summary", { "data-key": `losers ${id}` }, `Sets back ${count(losers.length, "job")}${paused ? ` and pauses ${paused}` : ""}, which the saving allows for`),
      el("ul", {}, ...losers.map(loserLine))),
    el("details", {}, el("summary", { "data-key": `commands ${id}` }, count(advice.commands.length, "command")), el("pre", {}, advice.commands.join("\n")),
      ...covers.map((cover) => note(`Approval also lets Dayahead keep the ${cover.kinds.join(", ").replaceAll("_", " ")} of job ${cover.job.id} up to date until it starts${cover.pools?.length ? `, and place it in ${cover.pools.join(", ")}` : ""}.`))));
}

/** @param {api.Advice[]} past */
const pastCard = (past) => card("Recent advice", table(["Made", "~Advice", "#Saving", "State", "Decided by", "~Detail"], past.map((a) => [
  time(a.made), capital(a.title), money(a.gain), el("span", { class: `tag ${tones[a.state] ?? "muted"}`, "data-state": a.id }, a.state), a.decided_by, a.detail,
])));

/**
 * @param {HTMLElement} main
 * @returns {import("../main.js").Page}
 */
export default function advicePage(main) {
  const [said, body] = [el("p", { class: "notice", role: "status", id: "said", hidden: true }), el("div", { class: "stack" })];
  main.append(heading("Advice", "Changes that wait for a person. Approved ones are checked against the cluster again, and then applied."), said, body);
  /** Advice that was decided here, which stays listed however much comes after it. @type {number[]} */
  const decided = [];
  /** Cards stay in the order of their arrival, so that none moves under the pointer for a change in its gain. @type {number[]} */
  let order = [];

  /** @param {api.Status} status */
  async function load(status) {
    /** @type {[api.Advice[], api.Advice[], ...api.Advice[]]} */
    const [open, recent, ...own] = await Promise.all([get("advice"), get("advice?show=all&limit=50"), ...decided.map((id) => get(`advice/${id}`))]);
    const past = [...own, ...recent.filter((a) => a.state !== "open" && !decided.includes(a.id))];
    const operator = status.reader.role === "operator";
    order = [...new Set([...order, ...open.map((a) => a.id)])].filter((id) => open.some((a) => a.id === id));
    open.sort((a, b) => order.indexOf(a.id) - order.indexOf(b.id));
    /** @type {(advice: api.Advice, decision: string) => Promise<void>} */
    const decide = async (advice, decision) => {
      try {
        await post(`advice/${advice.id}/${decision}`);
        decided.splice(0, Infinity, advice.id, ...decided.slice(0, 9));
        fill(said, `${decision === "approve" ? "Approved" : "Rejected"}: ${advice.title}.`);
      } catch (error) {
        fill(said, capital(causeOf(error)));
      }
      said.hidden = false;
      await load(status);
    };
    fill(body,
      !operator && open.length > 0 && note("You are signed in as a viewer. Only an operator can approve or reject."),
      ...open.map((advice) => adviceCard(advice, operator, decide)),
      open.length === 0 && el("div", { class: "card" }, empty("No advice is waiting", whyEmpty[status.mode])),
      past.length > 0 && pastCard(past));
  }
  return { stored: true, load };
}
