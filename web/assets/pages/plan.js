import { get, getOfCycle } from "../api.js";
import { assign, key } from "../colours.js";
import { button, choice, el, figure, fill, parameter, remember } from "../dom.js";
import { count, money, percent, time, whole } from "../format.js";
import { Queue } from "../queue.js";
import { matcher } from "../runs.js";
import { Chart } from "../timeline/chart.js";

/** @type {Record<string, number>} */
const rowHeights = { fleet: 0, racks: 2.5, nodes: 18 };

/**
 * @param {api.Summary} s
 * @param {api.Timeline} timeline
 */
function figuresOf(s, { in_use: inUse, scheduler }) {
  const open = scheduler.capacity - scheduler.blocked[0];
  return [
    figure("Own GPUs busy", percent(inUse / open), `${whole(inUse)} of ${whole(open)} open`),
    figure("Running", whole(s.running), `${whole(s.paused)} to be paused`),
    figure("Waiting", whole(s.waiting), `${whole(s.deferred)} deferred past the horizon`),
    figure("Deadlines at risk", `${s.late ? "▲ " : ""}${whole(s.late)}`, `of ${count(s.deadlines, "deadline")}`, s.late ? "bad" : undefined),
    figure("Rent", money(s.terms.rent), `for ${count(s.rented, "job")}`),
    figure(`Cost of the ${time(s.at)} plan`, money(s.cost), `within ${percent(s.gap, 1)} of the best`),
  ];
}

/**
 * Lists what is wrong now, and then the latest cycles.
 * @param {api.Summary} summary
 * @param {api.Timeline} timeline
 * @param {api.Cycle[]} cycles
 */
function eventsOf(summary, timeline, cycles) {
  /** @type {(text: string, href: string, trouble: boolean, title?: string) => HTMLElement} */
  const event = (text, href, trouble, title) => el("li", {}, el("a", { href, title, class: `tag ${trouble ? "bad" : "muted"}` }, text));
  const down = [...new Set(timeline.blocks.filter((block) => block.down).flatMap((block) => block.nodes))];
  return [
    down.length > 0 && event(`● ${count(down.length, "node")} down`, "/fleet", true, down.slice(0, 20).join(", ")),
    summary.warnings.length > 0 && event(count(summary.warnings.length, "warning"), "/score#warnings", false),
    ...cycles.map((c) => (c.planned
      ? event(`${time(c.at)} ${c.errors ? "planned in part" : "planned"}`, `/score?cycle=${c.id}`, Boolean(c.errors), c.errors?.join("\n"))
      : event(`${time(c.at)} cycle failed`, "/score#cycles", true, c.errors?.join("\n")))),
  ];
}

/**
 * @param {HTMLElement} main
 * @returns {import("../main.js").Page}
 */
export default function planPage(main) {
  const [chart, queue] = [new Chart(), new Queue()];
  const [figures, legend, errors] = [el("div", { class: "figures" }), el("div", { class: "legend" }), el("div", { hidden: true })];
  const events = el("ul", { class: "events", "aria-label": "Events" });
  const search = el("input", { type: "search", name: "q", class: "grow", value: parameter("q"), placeholder: "Find a job, user, team or node", "aria-label": "Find a job" });
  const site = el("select", { "aria-label": "Site" });
  /** @type {api.Timeline} */
  let timeline;
  /** @type {Record<"class" | "team", Map<string, string>>} */
  const colours = { class: new Map(), team: new Map() };
  const alone = () => parameter("view") === "scheduler";

  function colour() {
    const by = parameter("colour") === "team" ? "team" : "class";
    const groups = colours[by] = assign(timeline.jobs, by, colours[by]);
    chart.style({ colourOf: (job) => groups.get(job[by] ?? "") ?? "other" });
    const unknown = timeline.jobs.filter((job) => !job.running && !job.expected?.nodes).length;
    fill(legend,
      ...[...groups].map(([group, name]) => key(group, name)), timeline.jobs.some((job) => !groups.has(job[by] ?? "")) && key("others", "other"),
      el("span", { class: "grow" }, "(fainter: not yet started)"), key("reserved", "blocked", "hatched"), key("down", "bad", "striped"),
      ...(alone()
        ? [el("b", {}, `The scheduler's own estimates, with any steering in force. It gives no place for ${count(unknown, "waiting job")}.`)]
        : [key("launch window", "text", "outline"), ...["❙❙ pause", "··· copy", "◆ deadline"].map((mark) => el("span", {}, mark)), el("span", { class: "bad" }, "▲ missed")]));
  }

  function filter() {
    const [matches, words] = [matcher(search.value), search.value.toLowerCase().split(/\s+/)];
    const pools = new Set(timeline.sites.find((s) => s.name === site.value)?.pools.map((pool) => pool.name));
    const found = timeline.jobs.filter((job) => job.id && matches(job) && (!site.value || pools.has(job.planned?.pool ?? "") || pools.has(job.running?.pool ?? "")));
    chart.style({ found: search.value.trim() ? new Set(found) : undefined });
    queue.show(found, timeline.left_alone.filter((left) => words.every((word) => `${left.id} ${left.reason}`.toLowerCase().includes(word))));
  }

  function draw() {
    chart.show(timeline, { alone: alone(), site: site.value, rowHeight: rowHeights[parameter("rows")] ?? 0 });
    colour();
    filter();
  }

  /** @type {(name: string, label: string, options: Record<string, string>, then: (value: string) => void) => HTMLElement} */
  const setting = (name, label, options, then) => choice(label, options, parameter(name, Object.keys(options)[0]), (value) => {
    remember(name, value);
    then(value);
  });
  search.addEventListener("input", () => {
    remember("q", search.value);
    filter();
    chart.reveal();
  });
  search.addEventListener("keydown", (event) => event.key === "Enter" && queue.element.querySelector("a")?.focus());
  site.addEventListener("change", () => {
    remember("site", site.value);
    draw();
  });
  main.append(errors, figures, events,
    el("section", { class: "card", "aria-label": "Timeline" },
      el("div", { class: "row" },
        setting("view", "Whose plan", { plan: "Dayahead's plan", scheduler: "Scheduler alone" }, draw), search, site,
        setting("colour", "Colour", { class: "By class", team: "By team" }, colour),
        setting("rows", "Rows", { fleet: "Pools", racks: "Racks", nodes: "Nodes" }, draw),
        button("−", () => chart.zoom(1 / 2), { "aria-label": "Zoom out" }),
        button("+", () => chart.zoom(2), { "aria-label": "Zoom in", title: "Or Ctrl and the wheel. Drag to move." })),
      chart.element, legend),
    queue.element);

  return {
    tick: () => chart.redraw(),
    async load(status) {
      /** @type {[api.Timeline, api.Summary, api.Cycle[]]} */
      const [latest, summary, cycles] = await Promise.all([getOfCycle("timeline", status), getOfCycle("summary", status), get("cycles?limit=12").catch(() => [])]);
      timeline = latest;
      fill(figures, ...figuresOf(summary, timeline));
      fill(events, ...eventsOf(summary, timeline, cycles));
      errors.hidden = summary.errors.length === 0;
      fill(errors, ...summary.errors.map((text) => el("p", { class: "notice trouble" }, el("b", {}, "This plan is incomplete: "), `${text}. Run dayahead doctor.`)));
      fill(site, el("option", { value: "" }, "All sites"), ...timeline.sites.map(({ name }) => el("option", { selected: name === parameter("site") }, name)));
      draw();
    },
  };
}
