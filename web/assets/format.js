export const MINUTE = 60_000;
export const HOUR = 60 * MINUTE;

const clockFormat = new Intl.DateTimeFormat("en-GB", { hour: "2-digit", minute: "2-digit" });
const weekdayFormat = new Intl.DateTimeFormat("en-GB", { weekday: "short" });
const dateFormat = new Intl.DateTimeFormat("en-GB", { day: "numeric", month: "short" });
const wholeFormat = new Intl.NumberFormat("en-GB", { maximumFractionDigits: 0 });

/** The planner's clock, which in the demo is not the browser's. */
export const clock = { now: Date.now() };

/** @param {number} n */
export const whole = (n) => wholeFormat.format(Math.round(n) || 0);

/**
 * Writes GPU-hours, with a decimal where that tells something.
 * @param {number} n
 */
export const hours = (n) => (n > 0 && n < 10 ? n.toFixed(1) : whole(n));

/** @param {number} amount */
export const money = (amount) => `${Math.round(amount) < 0 ? "−" : ""}€${whole(Math.abs(amount))}`;

/** @param {number} amount */
export const signed = (amount) => (Math.round(amount) > 0 ? "+" : "") + money(amount);

/**
 * @param {number} share
 * @param {number} [digits]
 */
export const percent = (share, digits = 0) => `${(100 * (share || 0)).toFixed(digits)}%`;

/**
 * @param {number} n
 * @param {string} noun
 */
export const count = (n, noun) => `${whole(n)} ${noun}${n === 1 ? "" : "s"}`;

/** @param {string} text */
export const capital = (text) => text.charAt(0).toUpperCase() + text.slice(1);

/** @param {string | number} at */
export const hourOf = (at) => clockFormat.format(new Date(at));

/** @param {string | number} at */
export const weekdayOf = (at) => weekdayFormat.format(new Date(at));

/** @param {string | number} at */
export const dateOf = (at) => `${weekdayOf(at)} ${dateFormat.format(new Date(at))}`;

/**
 * Writes a local time, with its day unless that is today.
 * @param {string | number | undefined} at
 */
export function time(at) {
  if (!at) return "";
  const date = new Date(at);
  if (date.toDateString() === new Date(clock.now).toDateString()) return hourOf(at);
  return `${Math.abs(date.getTime() - clock.now) < 6 * 24 * HOUR ? weekdayOf(at) : dateFormat.format(date)} ${hourOf(at)}`;
}

/**
 * Writes a length of time in at most two units.
 * @param {number} milliseconds
 */
export function span(milliseconds) {
  const minutes = Math.round(Math.abs(milliseconds) / MINUTE);
  const full = Math.floor(minutes / 60);
  if (full >= 72) return `${Math.floor(full / 24)} days`;
  if (full === 0) return `${minutes} min`;
  return minutes % 60 ? `${full} h ${minutes % 60} min` : `${full} h`;
}

/**
 * Reads a duration as the API writes it, such as "1h30m" or "-5m".
 * @param {string} text
 */
export function duration(text) {
  /** @type {Record<string, number>} */
  const units = { h: HOUR, m: MINUTE, s: 1000, ms: 1 };
  const length = [...text.matchAll(/([\d.]+)(ms|h|m|s)/g)].reduce((sum, [, n, unit]) => sum + Number(n) * units[unit], 0);
  return text.startsWith("-") ? -length : length;
}

/** @type {Record<keyof api.Terms, string>} */
const termNames = {
  deadlines: "Missed deadlines", rent: "Rent", work_undone: "Work undone at the horizon", waiting: "Waiting", data: "Data copies",
  pauses: "Pauses", churn: "Changes of plan", killed: "Lost to maintenance", caution: "Caution near deadlines",
};

/**
 * Lays two costs side by side, term by term. The rare terms are left out while they are zero.
 * @param {api.Terms} before
 * @param {api.Terms} after
 */
export const termsOf = (before, after) => /** @type {(keyof api.Terms)[]} */ (Object.keys(termNames))
  .filter((term) => term in before || term in after)
  .map((term) => ({ name: termNames[term], before: before[term] ?? 0, after: after[term] ?? 0 }));
