// Turns runs and blocks into rectangles, in time and in rows. A row is a node, and each of its GPUs a lane of it.

import { stretchesOf } from "../runs.js";

/**
 * @typedef {object} Shape
 * @property {number} row its top, counted in nodes from the pool's first
 * @property {number} rows
 * @property {number} from
 * @property {number} until
 * @property {"running" | "planned" | "block" | "reservation"} kind
 * @property {api.Job} [job]
 * @property {api.Block} [block]
 */

/**
 * @typedef {object} Band a pool's part of the timeline
 * @property {string} site
 * @property {api.Pool} pool
 * @property {string[]} nodes
 * @property {boolean} byRack its nodes are in the order of their racks
 * @property {Shape[]} shapes in the order in which they are drawn
 * @property {number} top in pixels, as is rowHeight
 * @property {number} rowHeight
 */

/** @typedef {{band: Band, row: number, busyUntil: number[]}} Place */

/**
 * Joins neighbouring pieces into as few shapes as can be.
 * @param {{band: Band, row: number, rows: number}[]} pieces
 * @param {Omit<Shape, "row" | "rows">} shape
 */
function addShapes(pieces, { from, until, kind, job, block }) {
  /** @type {Shape | undefined} */
  let last;
  for (const { band, row, rows } of pieces.sort((a, b) => a.row - b.row)) {
    if (last && last === band.shapes.at(-1) && Math.abs(last.row + last.rows - row) < 1e-6) last.rows += rows;
    else band.shapes.push(last = { row, rows, from, until, kind, job, block });
  }
}

/**
 * Takes the first lanes of a node that are free. Runs come in order of time, so a valid plan always finds enough.
 * @param {Place} place
 * @param {import("../runs.js").Stretch} stretch
 */
function takeLanes({ band, row, busyUntil }, { run, from, until }) {
  const lanes = busyUntil.length;
  if (run.gpus_per_node >= lanes) {
    busyUntil.fill(until);
    return [{ band, row, rows: 1 }];
  }
  const free = [...busyUntil.keys()].filter((lane) => busyUntil[lane] <= from).slice(0, run.gpus_per_node);
  for (const lane of free) busyUntil[lane] = until;
  return free.map((lane) => ({ band, row: row + lane / lanes, rows: 1 / lanes }));
}

/**
 * Returns an order of nodes that brings like next to like: by their blocks, then by their longest job, then by the others.
 * @param {api.Timeline} timeline
 * @param {import("../runs.js").Stretch[]} stretches
 * @returns {(a: string, b: string) => number}
 */
function likeness(timeline, stretches) {
  /** @type {Map<string, string>} */
  const keys = new Map();
  /** @type {(nodes: string[] | undefined, key: string) => void} */
  const note = (nodes, key) => nodes?.forEach((node) => keys.set(node, `${keys.get(node) ?? ""}${key} `));
  for (const block of timeline.blocks) if (block.down) note(block.nodes, "0");
  for (const block of timeline.blocks) if (!block.down && !block.gpus) note(block.nodes, `1${block.from}${block.until}`);
  const horizon = Date.parse(timeline.until);
  const longestFirst = stretches.toSorted((a, b) => Math.min(b.until, horizon) - b.from - (Math.min(a.until, horizon) - a.from));
  longestFirst.forEach(({ job, run }, rank) => note(run.nodes, `2${job.class} ${String(rank).padStart(7, "0")}`));
  return (a, b) => {
    const [first, second] = [keys.get(a) ?? "3", keys.get(b) ?? "3"];
    return first < second ? -1 : Number(first > second);
  };
}

/**
 * Leaves out cloud offers that nothing runs on.
 * @param {api.Timeline} timeline
 * @param {boolean} alone
 * @param {boolean} byRack or else like next to like, which stays legible where a node is thinner than a pixel
 * @returns {Band[]}
 */
export function layOut(timeline, alone, byRack) {
  const stretches = stretchesOf(timeline, alone);
  const order = byRack ? () => 0 : likeness(timeline, stretches);
  /** @type {Map<string, Place>} */
  const places = new Map();
  const bands = timeline.sites.flatMap((site) => site.pools.map((pool) => {
    /** @type {Band} */
    const band = { site: site.name, pool, nodes: pool.racks.flatMap((rack) => rack.nodes).sort(order), byRack, shapes: [], top: 0, rowHeight: 1 };
    band.nodes.forEach((node, row) => places.set(node, { band, row, busyUntil: Array(pool.gpus_per_node).fill(0) }));
    return band;
  }));
  /** @param {string[]} [nodes] */
  const placesOf = (nodes = []) => nodes.flatMap((node) => places.get(node) ?? []);

  for (const block of timeline.blocks) {
    const pieces = placesOf(block.nodes).map(({ band, row }) => {
      const rows = Math.min(1, (block.gpus ?? Infinity) / band.pool.gpus_per_node);
      return { band, row: row + 1 - rows, rows };
    });
    addShapes(pieces, { kind: "block", block, from: Date.parse(block.from), until: Date.parse(block.until) });
  }
  for (const stretch of stretches) {
    const { job, from, until, running } = stretch;
    addShapes(placesOf(stretch.run.nodes).flatMap((place) => takeLanes(place, stretch)), { kind: running ? "running" : "planned", job, from, until });
  }
  for (const job of alone ? [] : timeline.jobs) {
    if (!job.reservation) continue;
    const { nodes, from, until } = job.reservation;
    addShapes(placesOf(nodes).map(({ band, row }) => ({ band, row, rows: 1 })), { kind: "reservation", job, from: Date.parse(from), until: Date.parse(until) });
  }
  return bands.filter((band) => band.nodes.length > 0 && (!band.pool.rent || band.shapes.some((shape) => shape.job)));
}

/**
 * Sets the bands one below the other, and returns their height in all.
 * @param {Band[]} bands
 * @param {number} rowHeight zero to fit them into the room, as far as their labels allow
 * @param {number} room
 */
export function stack(bands, rowHeight, room) {
  const [least, poolGap, siteGap, most] = [16, 3, 9, 32];
  /** @param {number} height */
  const place = (height) => bands.reduce((top, band, i) => {
    band.top = top + (i === 0 ? 0 : band.site === bands[i - 1].site ? poolGap : siteGap);
    band.rowHeight = Math.max(height, least / band.nodes.length);
    return band.top + band.rowHeight * band.nodes.length;
  }, 0);
  let height = rowHeight || most;
  while (!rowHeight && height > 0.2 && place(height) > room) height *= 0.98;
  return place(height);
}
