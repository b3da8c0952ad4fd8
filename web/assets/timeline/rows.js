// Draws the part of the rows that is in view.

import { GUTTER, begin, dashes, hatching, ticksOf, write, xOf } from "./canvas.js";

/** @import { Band, Shape } from "./layout.js" */

/**
 * @typedef {object} Scene
 * @property {import("./canvas.js").Axis} axis
 * @property {Record<string, string>} palette
 * @property {number} now
 * @property {boolean} alone it shows the scheduler alone, not the plan
 * @property {(job: api.Job) => string} colourOf a name in the palette
 * @property {Set<api.Job>} [found] the jobs that a search has found
 * @property {api.Job} [pointed]
 */

/**
 * @param {HTMLCanvasElement} canvas
 * @param {Band[]} bands
 * @param {Scene} scene
 * @param {number} scrolled
 * @param {number} height
 */
export function drawRows(canvas, bands, scene, scrolled, height) {
  const { axis, palette } = scene;
  const pen = begin(canvas, axis.width, height);
  const paints = { reserved: hatching(pen, palette.blocked), down: dashes(pen, palette.bad, palette.card) };
  const ticks = ticksOf(axis);
  bands.forEach((band, i) => {
    const [top, tall] = [band.top - scrolled, band.rowHeight * band.nodes.length];
    if (top > height || top + tall < 0) return;
    drawLabels(pen, band, top, height, palette, top < 0 || bands[i - 1]?.site !== band.site);
    pen.save();
    pen.beginPath();
    pen.rect(GUTTER, 0, axis.width, height); // A clip off the pixel grid would slow all drawing.
    pen.clip();
    pen.fillStyle = palette.well;
    pen.fillRect(GUTTER, top, axis.width, tall);
    pen.fillStyle = palette.line;
    for (const at of ticks) pen.fillRect(Math.round(xOf(axis, at)), top, 1, tall);
    const shown = band.shapes.filter((shape) => shape.until > axis.from && shape.from < axis.until
      && top + shape.row * band.rowHeight < height && top + (shape.row + shape.rows) * band.rowHeight > 0);
    /** @type {(shape: Shape) => Box} */
    const boxOf = (shape) => {
      const x = Math.max(GUTTER - 2, xOf(axis, shape.from));
      return [x, top + shape.row * band.rowHeight, Math.min(axis.width + 2, xOf(axis, shape.until)) - x, shape.rows * band.rowHeight];
    };
    for (const shape of shown) drawShape(pen, shape, boxOf(shape), scene, paints);
    pen.globalAlpha = 1;
    const marked = new Set();
    for (const shape of shown) {
      if (!shape.job || shape.kind === "reservation") continue;
      const run = shape.kind === "running" ? shape.job.running : shape.job.planned;
      // A gang in several pieces has its marks once.
      if (!scene.alone && (scene.found?.has(shape.job) ?? true) && !marked.has(run)) drawMarks(pen, shape, shape.job, boxOf(shape), scene);
      marked.add(run);
      if (shape.job === scene.pointed || (scene.found?.has(shape.job) && scene.found.size <= 20)) outline(pen, boxOf(shape), palette.text, []);
    }
    pen.restore();
  });
  pen.fillStyle = palette.text;
  const last = bands.at(-1);
  if (last && scene.now >= axis.from) pen.fillRect(xOf(axis, scene.now), 0, 1.5, last.top + last.rowHeight * last.nodes.length - scrolled);
}

/** @typedef {[x: number, y: number, width: number, height: number]} Box */

/**
 * @param {CanvasRenderingContext2D} pen
 * @param {Box} box
 * @param {string} colour
 * @param {number[]} pattern
 */
function outline(pen, box, colour, pattern) {
  Object.assign(pen, { strokeStyle: colour, lineWidth: 1 });
  pen.setLineDash(pattern);
  pen.strokeRect(...box);
}

/**
 * @param {CanvasRenderingContext2D} pen
 * @param {Shape} shape
 * @param {Box} box
 * @param {Scene} scene
 * @param {{reserved: CanvasPattern, down: CanvasPattern}} paints
 */
function drawShape(pen, { job, block, kind }, box, scene, paints) {
  const [x, y, width, height] = box;
  const dimmed = scene.found && !(job && scene.found.has(job));
  pen.globalAlpha = dimmed ? 0.14 : kind === "planned" ? 0.62 : 1;
  if (kind === "reservation") return height < 3 ? undefined : outline(pen, box, scene.palette.text, [3, 2]);
  pen.fillStyle = job ? scene.palette[scene.colourOf(job)] : block?.down ? paints.down : paints.reserved;
  pen.fillRect(x, y, Math.max(1, job ? width - 1 : width), height > 4 ? height - 1 : block?.down ? Math.max(1, height) : height);
  const label = job ? job.id : !block?.down && block?.reason;
  if (!label || dimmed || height < 13) return;
  const launched = kind === "planned" && !scene.alone && job?.reservation ? Date.parse(job.reservation.until) : 0;
  const left = Math.max(x, GUTTER, xOf(scene.axis, Math.max(scene.now, launched))) + 6;
  if (x + width - left < 48) return;
  const solid = job && kind === "running" && (scene.colourOf(job) === "series-0" ? "#fff" : "#101418");
  pen.globalAlpha = 1;
  write(pen, label, left, y + Math.min(height / 2, 9), solid || (job ? scene.palette.text : scene.palette.muted), { room: x + width - left - 6 });
}

/**
 * Marks a pause, a copy and a deadline. A thin bar has room only for a deadline that is missed.
 * @param {CanvasRenderingContext2D} pen
 * @param {Shape} shape
 * @param {api.Job} job
 * @param {Box} box
 * @param {Scene} scene
 */
function drawMarks(pen, shape, job, [, y, , height], { axis, palette, pointed, found }) {
  const middle = y + height / 2;
  const roomy = height >= 5 || job === pointed || (found && found.size <= 20);
  /** @param {string} at */
  const x = (at) => xOf(axis, Date.parse(at));
  pen.fillStyle = palette.text;
  const pause = shape.kind === "running" ? job.pause : job.stop;
  if (pause) {
    for (const offset of height >= 2 || roomy ? [-3, 1] : []) pen.fillRect(x(pause) + offset, middle - 4, 2, 8);
    if (shape.kind === "running") return;
  }
  if (shape.kind === "planned" && job.copy && roomy) {
    for (let dot = Math.max(GUTTER, x(job.copy.from)); dot < Math.min(axis.width, x(job.copy.until)); dot += 4) pen.fillRect(dot, middle - 1, 2, 2);
  }
  if (job.deadline && (job.late || roomy)) {
    const [at, size] = [Math.max(job.late ? GUTTER + 5 : 0, x(job.deadline)), job.late ? 5 : 3.5];
    pen.fillStyle = job.late ? palette.bad : palette.text;
    pen.beginPath();
    pen.moveTo(at - size, middle + (job.late ? size : 0));
    pen.lineTo(at, middle - size);
    pen.lineTo(at + size, middle + (job.late ? size : 0));
    pen.lineTo(at, middle + size);
    pen.fill();
  }
}

/**
 * Names the site and the pool, and racks or nodes where they have room.
 * @param {CanvasRenderingContext2D} pen
 * @param {Band} band
 * @param {number} top
 * @param {number} height
 * @param {Scene["palette"]} palette
 * @param {boolean} withSite
 */
function drawLabels(pen, { site, pool, nodes, byRack, rowHeight }, top, height, palette, withSite) {
  const y = Math.min(Math.max(top, 0) + 8, top + rowHeight * nodes.length - 8);
  if (withSite) write(pen, site, 0, y, palette.text, { bold: true, room: 40 });
  write(pen, pool.name, 44, y, palette.text, { room: GUTTER - 50 });
  /** @type {(text: string, at: number) => void} */
  const detail = (text, at) => {
    if (at > y + 12 && at < height + 8) write(pen, text, GUTTER - 8, at, palette.muted, { align: "right", room: GUTTER - 12 });
  };
  let row = 0;
  for (const rack of byRack ? pool.racks : []) {
    const [at, tall] = [top + row * rowHeight, rack.nodes.length * rowHeight];
    if (tall >= 12) {
      pen.fillStyle = palette.blocked;
      pen.fillRect(GUTTER - 4, at + 1, 2, tall - 2);
      if (rowHeight < 13) detail(rack.name, at + tall / 2);
      else rack.nodes.forEach((node, i) => detail(node, at + (i + 0.5) * rowHeight));
    }
    row += rack.nodes.length;
  }
}
