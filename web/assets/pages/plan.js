import { get, getOfCycle, getTimeline } from "../api.js";
import { assign, key } from "../colours.js";
import { button, choice, el, figure, fill, parameter, remember } from "../dom.js";
import { HOUR, count, money, percent, time, whole } from "../format.js";
import { JobTable } from "../job-table.js";
import { aloneCaption, matcher } from "../runs.js";
import { Chart } from "../timeline/chart.js";

/** @type {Record<string, number>} */
const rowHeights = { fleet: 0, racks: 2.5, nodes: 18 };

/**
 * Makes the tiles: of the plan, or of the scheduler alone.
 * @param {api.Summary} summary that of the last cycle, which alone has a bound on the cost
 * @param {api.Timeline} timeline
 * @param {boolean} alone
 */
function figuresOf(summary, timeline, alone) {
  const { in_use: inUse, scheduler, plan_counts: planned } = timeline;
  const open = scheduler.capacity - scheduler.blocked[0];
  const n = alone ? timeline.scheduler_counts : planned;
  const slotHours = (Date.parse(timeline.until) - Date.parse(timeline.now)) / HOUR / scheduler.own.length;
  /** @param {number[]} gpus by slot */
  const gpuHours = (gpus) => slotHours * gpus.reduce((sum, inSlot) => sum + inSlot, 0);
  return [
    figure("Own GPUs busy", percent(inUse / open), `${whole(inUse)} of ${whole(open)} open`),
    figure("Running", whole(n.running), alone ? "the scheduler pauses none" : `${whole(n.paused)} to be paused`),
    figure("Waiting", whole(n.waiting), `${whole(n.deferred)} ${alone ? "past the horizon, or unknown" : "deferred past the horizon"}`),
    figure("Deadlines at risk", `${n.late ? "▲ " : ""}${whole(n.late)}`, `of ${count(n.deadlines, "deadline")}${alone ? `; ${whole(planned.late)} in the plan` : ""}`, n.late ? "bad" : undefined),
    ...(alone ? [
      figure("Rented GPU-hours", whole(gpuHours([...scheduler.on_demand, ...scheduler.spot])), `for ${count(n.rented, "job")}`),
      figure("Own GPU-hours used", whole(gpuHours(scheduler.own)), `${whole(gpuHours(timeline.plan.own))} in the plan`),
    ] : [
      figure("Rent", money(timeline.rent), `for ${count(n.rented, "job")}`),
      figure(`Cost of the ${time(summary.at)} plan`, money(summary.cost), `within ${percent(summary.gap, 1)} of the best`),
    ]),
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
  const [chart, jobTable] = [new Chart(), new JobTable()];
  const [figures, legend, errors] = [el("div", { class: "figures" }), el("div", { class: "legend" }), el("div", { hidden: true })];
  const events = el("ul", { class: "events", "aria-label": "Events" });
  const search = el("input", { type: "search", name: "q", class: "grow", value: parameter("q"), placeholder: "Find a job, user, team or node", "aria-label": "Find a job" });
  const site = el("select", { "aria-label": "Site" });
  /** @type {api.Timeline} */
  let timeline;
  /** @type {api.Summary} */
  let summary;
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
        ? [el("b", {}, `${aloneCaption(timeline)}${unknown ? ` It has no place for ${count(unknown, "waiting job")}.` : ""}`)]
        : [key("launch window", "text", "outline"), ...["❙❙ pause", "··· copy", "◆ deadline"].map((mark) => el("span", {}, mark)), el("span", { class: "bad" }, "▲ missed")]));
  }

  function filter() {
    const [matches, words] = [matcher(search.value), search.value.toLowerCase().split(/\s+/)];
    const pools = new Set(timeline.sites.find((s) => s.name === site.value)?.pools.map((pool) => pool.name));
    /** @param {api.Job} job */
    const isAtSite = (job) => [job.running, alone() ? job.expected : job.planned].some((run) => pools.has(run?.pool ?? ""));
    const found = [...timeline.jobs, ...timeline.new_jobs ?? []].filter((job) => job.id && matches(job) && (!site.value || isAtSite(job)));
    chart.style({ found: search.value.trim() ? new Set(found) : undefined });
    jobTable.show(timeline, alone(), found, timeline.left_alone.filter((left) => words.every((word) => `${left.id} ${left.reason}`.toLowerCase().includes(word))));
  }

  function draw() {
    fill(figures, ...figuresOf(summary, timeline, alone()));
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
  search.addEventListener("keydown", (event) => event.key === "Enter" && jobTable.element.querySelector("a")?.focus());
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
    jobTable.element);

  return {
    live: true,
    tick: () => chart.redraw(),
    async load(status) {
      /** @type {[api.Timeline, api.Summary, api.Cycle[]]} */
      const [latest, ofCycle, cycles] = await Promise.all([getTimeline(), getOfCycle("summary", status), get("cycles?limit=12").catch(() => [])]);
      [timeline, summary] = [latest, ofCycle];
      fill(events, ...eventsOf(summary, timeline, cycles));
      errors.hidden = summary.errors.length === 0;
      fill(errors, ...summary.errors.map((text) => el("p", { class: "notice trouble" }, el("b", {}, "This plan is incomplete: "), `${text}. Run dayahead doctor.`)));
      const options = [el("option", { value: "" }, "All sites"), ...timeline.sites.map(({ name }) => el("option", { selected: name === parameter("site") }, name))];
      // New options would close the menu while it is open.
      if (site.textContent !== options.map((option) => option.text).join("")) fill(site, ...options);
      draw();
    },
  };
}
