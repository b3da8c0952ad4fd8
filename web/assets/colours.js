import { el } from "./dom.js";

const SERIES = 6;
const names = ["card", "well", "line", "text", "muted", "accent", "bad", "blocked", "other", "own", ...Array.from({ length: SERIES }, (_, i) => `series-${i}`)];

/** Resolves the style sheet's colours for a canvas, in the present theme. */
export function palette() {
  const probe = document.body.appendChild(el("i"));
  const colours = Object.fromEntries(names.map((name) => {
    probe.style.color = `var(--${name})`;
    return [name, getComputedStyle(probe).color];
  }));
  probe.remove();
  return colours;
}

/**
 * Gives the groups with the most GPUs a colour each. A group keeps its colour from plan to plan, while it has jobs.
 * @param {api.Job[]} jobs
 * @param {"class" | "team"} by
 * @param {Map<string, string>} before
 * @returns {Map<string, string>} names in the palette, by group
 */
export function assign(jobs, by, before) {
  /** @type {Map<string, number>} */
  const gpus = new Map();
  for (const { [by]: group, gpus: size } of jobs) {
    if (group) gpus.set(group, (gpus.get(group) ?? 0) + size);
  }
  const colours = new Map([...before].filter(([group]) => gpus.has(group)));
  const free = names.filter((name) => name.startsWith("series") && ![...colours.values()].includes(name));
  const largest = [...gpus].filter(([group]) => !colours.has(group)).sort((a, b) => b[1] - a[1]).slice(0, free.length);
  largest.forEach(([group], i) => colours.set(group, free[i]));
  return colours;
}

/**
 * An entry of a legend.
 * @param {string} label
 * @param {string} colour a name in the palette
 * @param {string} [style]
 */
export const key = (label, colour, style = "") => el("span", {}, el("i", { class: `swatch ${style}`, "--colour": `var(--${colour})` }), label);
