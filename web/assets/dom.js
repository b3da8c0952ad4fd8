// Elements are built from nodes and text, never from markup, so a job's name stays text.

/** @typedef {Node | string | false | null | undefined} Child */

/**
 * @param {Child[]} children
 * @returns {(Node | string)[]}
 */
const present = (children) => children.flatMap((child) => (child ? [child] : []));

/**
 * Makes an element. Attributes that are false or undefined are left out, and one that begins with -- is a style.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, string | number | boolean | undefined>} attributes
 * @param {Child[]} children
 */
export function el(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("--")) element.style.setProperty(name, String(value));
    else if (value !== false && value !== undefined) element.setAttribute(name, value === true ? "" : String(value));
  }
  element.append(...present(children));
  return element;
}

/**
 * Replaces an element's content. The keyboard's focus stays on the link or button that it was on, if that is still there.
 * @param {HTMLElement} element
 * @param {Child[]} children
 */
export function fill(element, ...children) {
  /** @param {Element} e */
  const key = (e) => e.getAttribute("data-key") ?? e.getAttribute("href");
  const focused = document.activeElement && element.contains(document.activeElement) && key(document.activeElement);
  const opened = new Set([...element.querySelectorAll("details[open] > summary")].map(key));
  element.replaceChildren(...present(children));
  for (const summary of element.querySelectorAll("summary")) {
    if (opened.has(key(summary))) summary.parentElement?.setAttribute("open", "");
  }
  const again = focused && [...element.querySelectorAll("[data-key], a")].find((e) => key(e) === focused);
  if (again instanceof HTMLElement) again.focus({ preventScroll: true });
}

/** @param {string} id */
export const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/**
 * @param {string} label
 * @param {() => unknown} act
 * @param {Parameters<typeof el>[1]} attributes
 */
export function button(label, act, attributes = {}) {
  const element = el("button", { type: "button", "data-key": label, ...attributes }, label);
  element.addEventListener("click", act);
  return element;
}

/**
 * A row of buttons of which one is pressed.
 * @param {string} label
 * @param {Record<string, string>} options labels by value
 * @param {string} chosen
 * @param {(value: string) => void} choose
 */
export function choice(label, options, chosen, choose) {
  const buttons = Object.entries(options).map(([value, text]) =>
    button(text, () => {
      for (const b of buttons) b.setAttribute("aria-pressed", String(b.value === value));
      choose(value);
    }, { value, "data-key": `${label} ${value}`, "aria-pressed": String(value === chosen) }));
  return el("div", { class: "choice", role: "group", "aria-label": label }, ...buttons);
}

/**
 * @param {string} title
 * @param {Child[]} children
 */
export const card = (title, ...children) => el("section", { class: "card" }, el("h2", {}, title), ...children);

/** @param {Child[]} children */
export const note = (...children) => el("p", { class: "muted" }, ...children);

/**
 * @param {string} title
 * @param {Child[]} children
 */
export const heading = (title, ...children) => el("div", {}, el("h1", {}, title), note(...children));

/**
 * Says what happened, and what to do.
 * @param {string} title
 * @param {Child[]} advice
 */
export const empty = (title, ...advice) => el("div", { class: "empty" }, el("h2", {}, title), note(...advice));

/**
 * @param {string} label
 * @param {string} value
 * @param {string} detail
 * @param {string} [tone] the value's class
 */
export const figure = (label, value, detail, tone) =>
  el("div", { class: "card figure" }, el("span", {}, label), el("b", { class: tone }, value), el("span", {}, detail));

/** @param {Child[]} children */
export const figures = (...children) => el("div", { class: "figures" }, ...children);

/**
 * @param {string[]} heads one that begins with # is over numbers, and with ~ over text that may wrap
 * @param {(Child | Child[])[][]} rows
 */
export function table(heads, rows) {
  const kinds = heads.map((head) => ({ "#": "number", "~": "text" })[head.charAt(0)]);
  return el("div", { class: "scroll" }, el("table", {},
    el("thead", {}, el("tr", {}, ...heads.map((head, i) => el("th", { class: kinds[i], scope: "col" }, head.replace(/^[#~]/, ""))))),
    el("tbody", {}, ...rows.map((row) => el("tr", {}, ...row.map((cell, i) => el("td", { class: kinds[i] }, ...[cell].flat())))))));
}

/** @param {string | undefined} text */
export const small = (text) => text && el("small", { title: text }, text);

/** @param {string} id */
export const jobPath = (id) => `/jobs/${encodeURIComponent(id)}`;

/** @param {string} id empty for a job that the reader may not see */
export const jobLink = (id) => (id ? el("a", { href: jobPath(id) }, id) : el("span", { class: "muted" }, "another team's job"));

/**
 * @param {string} name
 * @param {string} [fallback]
 */
export const parameter = (name, fallback = "") => new URLSearchParams(location.search).get(name) ?? fallback;

/**
 * Keeps a setting in the address, so that it outlives a reload.
 * @param {string} name
 * @param {string} value
 */
export function remember(name, value) {
  const url = new URL(location.href);
  if (value) url.searchParams.set(name, value);
  else url.searchParams.delete(name);
  history.replaceState(null, "", url);
}
