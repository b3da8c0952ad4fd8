// Draws what stands above the rows: GPUs in use, the queue, and the time axis.

import { hourOf, weekdayOf, whole } from "../format.js";
import { GUTTER, begin, hatching, ticksOf, write, xOf } from "./canvas.js";

/**
 * @typedef {object} Load
 * @property {api.Usage} usage
 * @property {number[]} queue how many jobs wait in each slot
 * @property {number} from
 * @property {number} slot
 */

/**
 * @param {api.Timeline} timeline
 * @param {boolean} alone
 * @returns {Load}
 */
export function loadOf(timeline, alone) {
  const usage = alone ? timeline.scheduler : timeline.plan;
  const from = Date.parse(timeline.now);
  const slot = (Date.parse(timeline.until) - from) / usage.own.length;
  const steps = usage.own.map(() => 0);
  /** @type {(at: string | undefined, by: number) => void} */
  const step = (at, by) => {
    const t = at ? Math.max(0, Math.floor((Date.parse(at) - from) / slot)) : Infinity;
    if (t < steps.length) steps[t] += by;
  };
  for (const job of timeline.jobs) {
    if (job.running && (alone || !job.pause)) continue;
    step(job.running ? job.freed : timeline.now, 1);
    step((alone ? job.expected : job.planned)?.start, -1);
  }
  let waiting = 0;
  return { usage, from, slot, queue: steps.map((by) => (waiting += by)) };
}

/**
 * @param {HTMLCanvasElement} canvas
 * @param {Load} load
 * @param {import("./rows.js").Scene} scene
 */
export function drawAbove(canvas, { usage, queue, from, slot }, { axis, palette, now }) {
  const [usageFloor, queueFloor, height] = [88, 126, canvas.clientHeight];
  const pen = begin(canvas, axis.width, height);
  /** @type {(lower: number[], upper: number[], y: (value: number) => number, paint: string | CanvasPattern) => void} */
  const area = (lower, upper, y, paint) => {
    /** @param {number} t */
    const x = (t) => Math.round(Math.max(GUTTER, xOf(axis, from + t * slot)));
    pen.fillStyle = paint;
    upper.forEach((value, t) => value > lower[t] && pen.fillRect(x(t), y(value), x(t + 1) - x(t), y(lower[t]) - y(value)));
  };
  const floor = queue.map(() => 0);
  const most = Math.max(1, ...floor.map((_, t) => Math.max(usage.capacity, usage.blocked[t] + usage.own[t] + usage.on_demand[t] + usage.spot[t])));
  /** @param {number} gpus */
  const y = (gpus) => usageFloor - (gpus / most) * (usageFloor - 8);
  /** @type {[number[], string | CanvasPattern][]} */
  const layers = [[usage.blocked, hatching(pen, palette.blocked)], [usage.own, palette.own], [usage.on_demand, palette.bad], [usage.spot, palette["series-5"]]];
  layers.reduce((lower, [gpus, paint]) => {
    const upper = lower.map((value, t) => value + gpus[t]);
    area(lower, upper, y, paint);
    return upper;
  }, floor);
  pen.fillStyle = palette.text;
  for (let x = GUTTER; x < axis.width; x += 7) pen.fillRect(x, Math.round(y(usage.capacity)), 4, 1);
  write(pen, "GPUs in use", 0, 8, palette.text, { bold: true });
  write(pen, `${whole(usage.capacity)} own`, GUTTER - 8, y(usage.capacity), palette.muted, { align: "right" });
  [["own", palette.own], ["on demand", palette.bad], ["spot", palette["series-5"]], ["reserved or down", layers[0][1]]].forEach(([label, paint], i) => {
    pen.fillStyle = paint;
    pen.fillRect(0, 23 + 16 * i, 10, 10);
    write(pen, String(label), 15, 28.5 + 16 * i, palette.muted);
  });

  const longest = Math.max(...queue);
  area(floor, queue, (jobs) => queueFloor - (jobs / Math.max(1, longest)) * 28, palette.blocked);
  write(pen, "Jobs waiting", 0, queueFloor - 23, palette.text, { bold: true });
  write(pen, whole(longest), GUTTER - 8, queueFloor - 23, palette.muted, { align: "right" });

  pen.fillStyle = palette.line;
  for (const line of [usageFloor, queueFloor]) pen.fillRect(GUTTER, line, axis.width, 1);
  const here = xOf(axis, now);
  for (const at of ticksOf(axis)) {
    const [x, midnight] = [xOf(axis, at), hourOf(at) === "00:00"];
    if (Math.abs(x - here) < 40 || x > axis.width - 18) continue;
    write(pen, midnight ? weekdayOf(at) : hourOf(at), x, height - 9, midnight ? palette.text : palette.muted, { align: "center", bold: midnight });
  }
  if (here < GUTTER) return;
  write(pen, "now", here, height - 9, palette.text, { align: "center", bold: true });
  pen.fillRect(here, 4, 1.5, queueFloor - 4);
}
