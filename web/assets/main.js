// The frame around every page: signing in, the live status, and what to say when there is nothing to show.

import { Refusal, causeOf, follow, hasToken, useToken } from "./api.js";
import { byId, el, empty, fill, parameter } from "./dom.js";
import { capital, clock, dateOf, hourOf, time } from "./format.js";

/**
 * What a module in pages/ returns, once it has built its fixed parts.
 * @typedef {object} Page
 * @property {(status: api.Status) => Promise<void>} load fetches and draws
 * @property {boolean} [stored] it shows stored rows: it needs no plan, and is loaded again when they change
 * @property {boolean} [live] it shows forecasts, and is loaded again when they change or there is a replan
 * @property {() => void} [tick] is told that the clock has moved
 */

const RETRY = 3000;
/** The least time between two loads of a live page. The demo has new forecasts every second. */
const REST = 2000;
const modes = { shadow: "Shadow mode: nothing is applied", advisor: "Advisor mode", autonomous: "Autonomous mode" };

const main = byId("main");
/** @type {api.Status | undefined} */
let status;
/** What the page on show was loaded for. */
let loaded = "";
let loading = false;
let offline = false;

/** @param {number} milliseconds */
const wait = (milliseconds) => new Promise((resume) => setTimeout(resume, milliseconds));

/** @param {HTMLElement} [instead] */
function show(instead) {
  fill(byId("blank"), instead);
  main.hidden = Boolean(instead);
}

function drawNotices() {
  /** @type {(title: string, ...advice: import("./dom.js").Child[]) => HTMLElement} */
  const trouble = (title, ...advice) => el("p", { class: "notice trouble" }, el("b", {}, `${title} `), ...advice);
  const since = `This is the plan of ${time(status?.planned)}.`;
  const notices = el("div", {},
    offline && trouble("Dayahead does not answer.", "What is shown may be out of date. Check that it is running; this page keeps trying."),
    status?.planned && status.failure && trouble("The last cycle made no plan.", `${capital(status.failure)}. ${since} Run dayahead doctor.`),
    status?.planned && status.stale && trouble("A new plan is overdue.", `${since} Look at Dayahead's log for a cycle that hangs.`),
    status?.store_down && trouble("The store cannot be read.", "Advice and the journal are out of reach. Run dayahead doctor."),
    status?.store_fault && !status.store_down && trouble("The store cannot be written.", `${capital(status.store_fault)}. Run dayahead doctor.`),
    status?.halt && trouble("Steering is halted.", `${status.halt.by} stopped it at ${time(status.halt.at)}. The scheduler runs alone.`),
    parameter("cycle") && el("p", { class: "notice" }, `This is cycle ${parameter("cycle")}, as it was stored. `,
      el("a", { href: location.pathname }, "Back to the current plan")));
  // A screen reader would read an unchanged notice out again.
  if (notices.textContent !== byId("notices").textContent) fill(byId("notices"), notices);
}

/** @param {api.Status} latest */
function take(latest) {
  [status, offline, clock.now] = [latest, false, Date.parse(latest.now)];
  byId("clock").textContent = `${dateOf(latest.now)} ${hourOf(latest.now)}`;
  Object.assign(byId("mode"), { hidden: false, textContent: modes[/** @type {keyof typeof modes} */ (latest.mode)] });
  Object.assign(byId("open-advice"), { hidden: !latest.open_advice, textContent: latest.open_advice });
  Object.assign(byId("sign-out"), { hidden: !hasToken(), title: `${latest.reader.name}, ${latest.reader.role}` });
  drawNotices();
  page.tick?.();
  void load();
}

async function load() {
  if (!status || loading) return;
  if (!page.stored && !status.planned) {
    show(status.failure
      ? empty("No plan could be made", `${capital(status.failure)}. Run dayahead doctor, which checks each cluster and the store.`)
      : empty("The first plan is being made", "It appears here by itself, usually within a minute."));
    return;
  }
  const wanted = page.stored ? `${status.planned} ${status.revision}` : parameter("cycle") || `${status.cycle} ${status.planned} ${page.live && status.refreshed}`;
  if (wanted === loaded) return;
  loading = true;
  try {
    await page.load(status);
    loaded = wanted;
    show();
    if (page.live) await wait(REST);
  } catch (error) {
    const lasting = error instanceof Refusal && error.status < 500;
    if (!(error instanceof Refusal)) console.error(error);
    if (lasting || main.hidden) show(empty("This cannot be shown", capital(causeOf(error)), " ", el("a", { href: "/" }, "Go to the plan")));
    if (lasting) loaded = wanted;
    else await wait(RETRY);
  }
  loading = false;
  void load();
}

/** @param {Refusal} refusal */
function askForToken(refusal) {
  const token = el("input", { type: "password", name: "token", autocomplete: "off", "aria-label": "Token", placeholder: "Token", required: true, pattern: "\\s*[!-~]+\\s*" });
  const form = el("form", { class: "row" }, token, el("button", { class: "primary" }, "Sign in"));
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    useToken(token.value.trim());
  });
  const box = empty("Sign in", hasToken() ? capital(causeOf(refusal)) : "Enter the token that an operator gave you. This browser keeps it until you sign out.");
  box.append(form);
  show(box);
  token.focus();
}

/** A browser opens only six connections to a server, so a tab in the background gives up its own. */
async function stayCurrent() {
  for (;;) {
    const stop = new AbortController();
    document.addEventListener("visibilitychange", () => stop.abort(), { signal: stop.signal });
    try {
      await follow((latest) => {
        take(latest);
        if (document.hidden) stop.abort();
      }, stop.signal);
    } catch (error) {
      if (error instanceof Refusal && error.status === 401) return askForToken(error);
    }
    if (stop.signal.aborted) {
      if (document.hidden) await new Promise((resume) => document.addEventListener("visibilitychange", resume, { once: true }));
      continue;
    }
    stop.abort();
    offline = true;
    drawNotices();
    await wait(RETRY);
  }
}

function setUpFrame() {
  const root = document.documentElement;
  const system = matchMedia("(prefers-color-scheme: dark)");
  const announce = () => dispatchEvent(new Event("themechange"));
  root.dataset.theme = localStorage.getItem("dayahead-theme") ?? "";
  system.addEventListener("change", announce);
  byId("theme").addEventListener("click", () => {
    // The first click departs from the system's choice, and the second follows it again.
    root.dataset.theme = root.dataset.theme ? "" : system.matches ? "light" : "dark";
    localStorage.setItem("dayahead-theme", root.dataset.theme);
    announce();
  });
  byId("sign-out").addEventListener("click", () => useToken(null));
  for (const link of document.querySelectorAll("nav a")) {
    if (link.getAttribute("href") !== location.pathname) continue;
    link.setAttribute("aria-current", "page");
    document.title = `${link.firstChild?.textContent} · Dayahead`;
  }
}

setUpFrame();
/** @type {Page} */
const page = (await import(`./pages/${document.body.dataset.page}.js`)).default(main);
void stayCurrent();
