import { button, el, note } from "./dom.js";
import { whole } from "./format.js";

/**
 * Cuts one page out of a long list, and makes the buttons that turn it. A page past the end becomes the last one.
 * @template Item
 * @param {Item[]} items
 * @param {number} size the items on a page
 * @param {number} wanted the page, from 0
 * @param {(page: number) => void} turn
 */
export function paged(items, size, wanted, turn) {
  const page = Math.max(0, Math.min(wanted, Math.ceil(items.length / size) - 1));
  const [first, end] = [page * size, Math.min(items.length, (page + 1) * size)];
  const buttons = items.length > size && el("div", { class: "row" },
    button("Previous", () => turn(page - 1), { disabled: first === 0 }),
    button("Next", () => turn(page + 1), { disabled: end === items.length }),
    note(`${whole(first + 1)}–${whole(end)} of ${whole(items.length)}`));
  return { page, shown: items.slice(first, end), buttons };
}
