// The timeline as a whole: what is in view, and how pointer and keyboard move it.

import { palette } from "../colours.js";
import { el, fill, jobPath } from "../dom.js";
import { riskOf, startLine } from "../forecast.js";
import { HOUR, clock, count, time, whole } from "../format.js";
import { drawAbove, loadOf } from "./above.js";
import { GUTTER, timeAt } from "./canvas.js";
import { layOut, stack } from "./layout.js";
import { drawRows } from "./rows.js";

/** @import { Band, Shape } from "./layout.js" */

/** So many nodes fit on a screen with their racks told apart. */
const FEW_NODES = 320;

export class Chart {
  #above = el("canvas", { class: "above", role: "img", "aria-label": "GPUs in use and jobs waiting, over time" });
  #canvas = el("canvas");
  #spacer = el("div");
  #rows = el("div", {
    class: "rows", tabindex: 0, role: "img",
    "aria-label": "The plan by site, pool and rack. Arrow keys move it, plus and minus zoom, 0 shows all. The table below lists the same jobs.",
  }, this.#canvas, this.#spacer);
  #tip = el("div", { class: "tip", hidden: true });
  element = el("div", { class: "chart" }, this.#above, this.#rows, this.#tip);

  /** @type {import("./rows.js").Scene} */
  #scene = { axis: { from: 0, until: 1, width: 0 }, palette: palette(), now: 0, alone: false, colourOf: () => "other" };
  /** @type {Band[]} */
  #bands = [];
  /** @type {import("./above.js").Load | undefined} */
  #load;
  #horizon = { from: 0, until: 1 };
  #rowHeight = 0;
  #frame = 0;

  constructor() {
    new ResizeObserver(() => this.#restack()).observe(this.#rows);
    addEventListener("themechange", () => this.style({ palette: palette() }));
    this.#rows.addEventListener("scroll", () => this.redraw());
    this.#rows.addEventListener("keydown", (event) => this.#press(event));
    this.element.addEventListener("wheel", (event) => this.#turn(event), { passive: false });
    this.element.addEventListener("pointerleave", () => this.#tell(undefined, []));
    this.#above.addEventListener("pointermove", (event) => this.#tell(event, this.#describeLoad(event)));
    this.#watchPointer();
  }

  /**
   * Shows a plan, and keeps the zoom.
   * @param {api.Timeline} timeline
   * @param {{alone: boolean, site: string, rowHeight: number}} view a rowHeight of zero fits the fleet
   */
  show(timeline, { alone, site, rowHeight }) {
    const { axis } = this.#scene;
    const all = axis.until - axis.from >= this.#horizon.until - this.#horizon.from;
    this.#horizon = { from: Date.parse(timeline.now), until: Date.parse(timeline.until) };
    const nodes = timeline.sites.filter(({ name }) => !site || name === site).flatMap((s) => s.pools).flatMap((p) => p.racks).flatMap((r) => r.nodes);
    const scrolled = this.#rows.scrollTop / this.#rows.scrollHeight;
    this.#rowHeight = rowHeight;
    this.#bands = layOut(timeline, alone, rowHeight > 0 || nodes.length <= FEW_NODES).filter((band) => !site || band.site === site);
    this.#load = loadOf(timeline, alone);
    this.#scene.alone = alone;
    this.#look(axis.from, all ? Infinity : axis.until - axis.from);
    this.#restack();
    this.#rows.scrollTop = scrolled * this.#rows.scrollHeight;
  }

  /** @param {Partial<import("./rows.js").Scene>} style */
  style(style) {
    Object.assign(this.#scene, style);
    this.redraw();
  }

  /** Scrolls to the first job that the search has found. */
  reveal() {
    for (const band of this.#bands) {
      const shape = band.shapes.find(({ job }) => job && this.#scene.found?.has(job));
      if (shape) return this.#rows.scrollTo(0, band.top + shape.row * band.rowHeight - this.#rows.clientHeight / 3);
    }
  }

  /**
   * @param {number} factor above 1 to come closer
   * @param {number} [x] the point that stays in place; by default the left edge
   */
  zoom(factor, x = GUTTER) {
    const { axis } = this.#scene;
    const [fixed, length] = [timeAt(axis, x), Math.max(HOUR / 2, (axis.until - axis.from) / factor)];
    this.#look(fixed - ((fixed - axis.from) * length) / (axis.until - axis.from), length);
  }

  /** @param {number} pixels */
  #pan(pixels) {
    const { axis } = this.#scene;
    this.#look(timeAt(axis, GUTTER + pixels), axis.until - axis.from);
  }

  /**
   * @param {number} from
   * @param {number} length
   */
  #look(from, length) {
    const [{ axis }, horizon] = [this.#scene, this.#horizon];
    const fitting = Math.round(Math.min(length, horizon.until - horizon.from));
    axis.from = Math.round(Math.max(horizon.from, Math.min(from, horizon.until - fitting)));
    axis.until = axis.from + fitting;
    this.redraw();
  }

  #restack() {
    const room = this.#rows.clientHeight;
    this.#canvas.style.height = `${room}px`;
    this.#spacer.style.height = `${Math.max(0, stack(this.#bands, this.#rowHeight, room) - room)}px`;
    this.redraw();
  }

  redraw() {
    cancelAnimationFrame(this.#frame);
    this.#frame = requestAnimationFrame(() => {
      const scene = Object.assign(this.#scene, { now: clock.now });
      scene.axis.width = this.#rows.clientWidth;
      if (!this.#load || scene.axis.width <= GUTTER) return;
      this.#above.style.width = `${scene.axis.width}px`;
      drawAbove(this.#above, this.#load, scene);
      drawRows(this.#canvas, this.#bands, scene, this.#rows.scrollTop, this.#rows.clientHeight);
      Object.assign(this.element.dataset, { from: scene.axis.from, until: scene.axis.until });
    });
  }

  /** @param {KeyboardEvent} event */
  #press(event) {
    /** @type {Record<string, (() => void) | undefined>} */
    const keys = {
      ArrowLeft: () => this.#pan(-80), ArrowRight: () => this.#pan(80),
      "+": () => this.zoom(1.5), "=": () => this.zoom(1.5), "-": () => this.zoom(1 / 1.5), 0: () => this.#look(0, Infinity),
    };
    const act = keys[event.key];
    if (!act || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    act();
  }

  /** @param {WheelEvent} event */
  #turn(event) {
    if (event.ctrlKey || event.metaKey) this.zoom(Math.exp(-event.deltaY / 300), Math.max(GUTTER, event.offsetX));
    else if (event.shiftKey || Math.abs(event.deltaX) > Math.abs(event.deltaY)) this.#pan(event.deltaX || event.deltaY);
    else return;
    event.preventDefault();
  }

  #watchPointer() {
    let dragged = 0;
    this.#canvas.addEventListener("pointerdown", (event) => {
      dragged = 0;
      this.#canvas.setPointerCapture(event.pointerId);
    });
    this.#canvas.addEventListener("pointermove", (event) => {
      if (event.buttons) {
        dragged += Math.abs(event.movementX) + Math.abs(event.movementY);
        this.#rows.scrollTop -= event.movementY;
        return this.#pan(-event.movementX);
      }
      const hit = this.#hit(event);
      this.#canvas.style.cursor = hit?.shape?.job?.id ? "pointer" : "";
      this.#tell(event, hit ? [...(hit.shape ? describe(hit.shape, this.#scene.alone) : ["Free"]), hit.place] : [], hit?.shape?.job);
    });
    this.#canvas.addEventListener("click", (event) => {
      const id = dragged < 5 && this.#hit(event)?.shape?.job?.id;
      if (id) location.assign(jobPath(id));
    });
  }

  /** @param {MouseEvent} event */
  #hit({ offsetX, offsetY }) {
    const [y, at] = [offsetY + this.#rows.scrollTop, timeAt(this.#scene.axis, offsetX)];
    const band = this.#bands.find((b) => y >= b.top && y < b.top + b.rowHeight * b.nodes.length);
    if (!band || offsetX < GUTTER) return undefined;
    const row = (y - band.top) / band.rowHeight;
    const shape = band.shapes.findLast((s) => s.row <= row && row < s.row + s.rows && s.from <= at && at < s.until);
    return { shape, place: `${band.nodes[Math.floor(row)]} in ${band.pool.name}` };
  }

  /** @param {MouseEvent} event */
  #describeLoad({ offsetX }) {
    if (!this.#load || offsetX < GUTTER) return [];
    const [{ usage, queue, from, slot }, at] = [this.#load, timeAt(this.#scene.axis, offsetX)];
    const t = Math.min(queue.length - 1, Math.floor((at - from) / slot));
    return [
      time(from + t * slot), `${whole(usage.own[t])} own GPUs in use, ${whole(usage.blocked[t])} reserved or down`,
      `${whole(usage.on_demand[t])} on demand, ${whole(usage.spot[t])} spot`, `${count(queue[t], "job")} waiting`,
    ];
  }

  /**
   * @param {MouseEvent | undefined} event
   * @param {(string | false | undefined)[]} lines
   * @param {api.Job} [pointed]
   */
  #tell(event, [title, ...lines], pointed) {
    if (pointed !== this.#scene.pointed) this.style({ pointed });
    const tip = this.#tip;
    tip.hidden = !title;
    if (!event || !title) return;
    fill(tip, el("b", {}, title), ...lines.map((line) => line && el("div", {}, line)));
    tip.style.left = `${Math.min(event.clientX + 14, innerWidth - 360)}px`;
    tip.style.top = `${Math.min(event.clientY + 14, innerHeight - tip.offsetHeight - 8)}px`;
  }
}

/**
 * @param {Shape} shape
 * @param {boolean} alone
 */
function describe({ job, block, kind, from, until }, alone) {
  if (!job) return [block?.reason ?? "Blocked", `${time(from)} to ${time(until)}`];
  const ends = job.stop && !alone ? `pauses at ${time(job.stop)}, and lets go at` : "ends";
  const verb = { running: "Runs until", planned: `${alone ? "In this play" : "In the plan"} it starts ${time(from)}, ${ends}`, reservation: `Reserved for it from ${time(from)} to`, block: "" }[kind];
  const [{ forecast }, late] = [job, alone ? job.forecast?.late_alone : job.late];
  return [
    job.id || "Another team's job", [job.name, job.team, job.class, count(job.gpus, "GPU")].filter(Boolean).join(" · "), `${verb} ${time(until)}`,
    job.since && `It has ${job.since === "requeued" ? "been requeued" : job.since} since the plan was made`, startLine(job),
    forecast?.preemption && `Preemption is ${riskOf(forecast.preemption)}`,
    !alone && job.pause && `The plan pauses it at ${time(job.pause)}`, !alone && job.copy && `${whole(job.copy.gb)} GB are copied first`,
    job.deadline && `${late ? "Misses its deadline of" : "Deadline"} ${time(job.deadline)}`, forecast?.reason ?? (!alone && job.reason),
  ];
}
