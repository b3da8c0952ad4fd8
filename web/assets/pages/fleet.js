import { getTimeline } from "../api.js";
import { card, choice, el, fill, heading, note, parameter, remember } from "../dom.js";
import { startLine } from "../forecast.js";
import { count, dateOf, hourOf, percent, time, whole } from "../format.js";
import { aloneCaption, stretchesOf } from "../runs.js";

/** @typedef {{gpus: number, jobs: string[], block?: api.Block}} Use */

/**
 * Returns what each node does at a time, unless it is idle.
 * @param {import("../runs.js").Stretch[]} stretches
 * @param {api.Block[]} blocks
 * @param {number} at
 */
function usesAt(stretches, blocks, at) {
  /** @type {Map<string, Use>} */
  const uses = new Map();
  /** @param {string} node */
  const of = (node) => /** @type {Use} */ (uses.get(node) ?? uses.set(node, { gpus: 0, jobs: [] }).get(node));
  for (const { job, run, running } of stretches.filter(({ from, until }) => from <= at && at < until)) {
    for (const use of (run.nodes ?? []).map(of)) {
      use.gpus += run.gpus_per_node;
      use.jobs.push([job.id || "another team's job", !running && startLine(job)].filter(Boolean).join(". "));
    }
  }
  for (const block of blocks.filter(({ from, until }) => Date.parse(from) <= at && at < Date.parse(until))) {
    for (const use of block.nodes.map(of)) {
      use.block = use.block?.down ? use.block : block;
      if (block.in_use) use.gpus += block.gpus ?? 0;
    }
  }
  return uses;
}

/**
 * @param {Use | undefined} use
 * @param {number} size
 */
function stateOf(use, size) {
  if (use?.block?.down) return "down";
  if (use?.gpus) return use.gpus < size ? "part" : "full";
  return use?.block ? "blocked" : "idle";
}

/**
 * Builds a pool's lights, and the way to set them.
 * @param {api.Pool} pool
 */
function lightsOf(pool) {
  const caption = el("span", { class: "muted" });
  const racks = pool.racks.map((rack) => rack.nodes.map((node) => ({ node, rack: rack.name, light: el("i") })));
  const nodes = racks.flat();
  const element = el("div", { class: "stack" },
    el("div", { class: "row" }, el("h3", { class: "grow" }, pool.name), caption),
    el("div", { class: "racks", "aria-hidden": "true" }, ...racks.map((rack) => el("div", { class: "rack" }, ...rack.map(({ light }) => light)))));
  /** @param {Map<string, Use>} uses */
  function set(uses) {
    let [gpus, down] = [0, 0];
    for (const { node, rack, light } of nodes) {
      const use = uses.get(node);
      gpus += use?.gpus ?? 0;
      down += use?.block?.down ? 1 : 0;
      light.className = `light ${stateOf(use, pool.gpus_per_node)}`;
      light.style.setProperty("--fill", percent((use?.gpus ?? 0) / pool.gpus_per_node));
      light.title = [`${node}, rack ${rack}`, `${use?.gpus ?? 0} of ${pool.gpus_per_node} GPUs in use`, use?.block?.reason, ...use?.jobs ?? []].filter(Boolean).join("\n");
    }
    caption.textContent = `${whole(gpus)} of ${whole(nodes.length * pool.gpus_per_node)} GPUs${down ? `, ${count(down, "node")} down` : ""}`;
  }
  return { element, set };
}

/**
 * @param {HTMLElement} main
 * @returns {import("../main.js").Page}
 */
export default function fleetPage(main) {
  const slider = el("input", { type: "range", class: "grow", min: 0, value: 0, "aria-label": "Time" });
  const [moment, caption, sites] = [el("b", { class: "lead" }), note(), el("div", { class: "sites" })];
  /** @type {api.Timeline} */
  let timeline;
  /** @type {ReturnType<typeof lightsOf>[]} */
  let pools = [];
  let shadow = false;
  /** The sites for which the lights were built, as JSON. */
  let built = "";

  function light() {
    const from = Date.parse(timeline.now);
    const at = from + (slider.valueAsNumber * (Date.parse(timeline.until) - from)) / timeline.plan.own.length;
    moment.textContent = slider.ariaValueText = `${dateOf(at)} ${hourOf(at)}`;
    const alone = parameter("view") === "scheduler";
    const planCaption = `The plan of ${time(timeline.now)}${shadow ? ", which in shadow mode is only a proposal" : ""}.`;
    caption.textContent = `${alone ? aloneCaption(timeline) : planCaption} Point at a node for its jobs and their expected starts.`;
    const uses = usesAt(stretchesOf(timeline, alone), timeline.blocks, at);
    for (const pool of pools) pool.set(uses);
  }

  slider.addEventListener("input", light);
  main.append(
    heading("Fleet", "A light for each node, grouped by rack. Move the slider to see the hours ahead."),
    el("div", { class: "card" },
      el("div", { class: "row" }, choice("Whose plan", { plan: "Dayahead's plan", scheduler: "Scheduler alone" }, parameter("view", "plan"), (value) => {
        remember("view", value);
        light();
      }), slider, moment),
      el("div", { class: "legend" }, ...Object.entries({ full: "in use", part: "partly in use", idle: "idle", blocked: "reserved", down: "down" })
        .map(([state, label]) => el("span", {}, el("i", { class: `light ${state}` }), label))),
      caption),
    sites);

  return {
    live: true,
    async load(status) {
      [timeline, shadow] = [await getTimeline(), status.mode === "shadow"];
      slider.max = String(timeline.plan.own.length - 1);
      if (built !== JSON.stringify(timeline.sites)) {
        built = JSON.stringify(timeline.sites);
        const bySite = timeline.sites.map((site) => site.pools.map(lightsOf));
        pools = bySite.flat();
        fill(sites, ...timeline.sites.map((site, i) => card(site.name, ...bySite[i].map((pool) => pool.element))));
      }
      light();
    },
  };
}
