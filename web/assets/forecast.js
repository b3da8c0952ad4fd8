// A job's forecast in words. Every page uses these, so that all say the same.

import { figure, small } from "./dom.js";
import { capital, count, time, whole } from "./format.js";

// dayahead queue and dayahead why have the same three values.
/** Below this number of real starts, the ranges are said to be unchecked. */
const CHECKED_FROM = 30;
/** The chances of preemption from which it is called quite possible, and likely. */
const [QUITE_POSSIBLE_FROM, LIKELY_FROM] = [0.2, 0.6];

/** @param {api.Range | api.ForecastRange} range */
export const expectedOf = (range) => ("expected" in range ? range.expected : range.planned);

/** @param {api.Range | api.ForecastRange} range */
export const rangeOf = ({ earliest, latest }) => `${time(earliest)} to ${time(latest)}`;

/**
 * A table's cell with an expected time, and its range below.
 * @param {api.ForecastRange | undefined} range
 */
export const rangeCell = (range) => (range ? [time(range.expected), small(rangeOf(range))] : ["unknown"]);

/**
 * A tile with an expected time and its range, or with the cause of there being none.
 * @param {string} label
 * @param {api.Range | undefined} range
 * @param {string} [unknown]
 */
export const rangeFigure = (label, range, unknown = "") =>
  (range ? figure(label, time(expectedOf(range)), `from ${rangeOf(range)}`) : figure(label, "Unknown", unknown));

/**
 * Says why a job waits, and why its start is unknown if it is.
 * @param {{reason?: string, unknown?: string}} forecast
 */
export const reasonOf = ({ reason = "", unknown }) => (unknown ? `${reason} (the start is unknown: ${unknown})` : reason);

/**
 * Says when a job of the timeline is expected to start, unless it keeps running or has no forecast.
 * @param {api.Job} job
 */
export function startLine({ forecast }) {
  if (forecast?.start) return `Expected to start ${time(forecast.start.expected)} (${rangeOf(forecast.start)})`;
  return forecast?.unknown && `The start is unknown: ${forecast.unknown}`;
}

/**
 * Words a risk of preemption. The chance is a share of only a few plays, so a chance of zero does not rule it out.
 * @param {api.Risk} risk
 */
export function riskOf({ chance }) {
  if (chance >= LIKELY_FROM) return "likely";
  return chance >= QUITE_POSSIBLE_FROM ? "quite possible" : "unlikely, but possible";
}

/** @param {api.Risk} risk */
export const riskFigure = (risk) => figure("Preemption", capital(riskOf(risk)), risk.cancels ? "it would be cancelled" : "it would be queued again");

/**
 * Says how to read forecasts: what they are of, when the cluster was read, and how far to trust their ranges.
 * @param {{steered?: boolean}[]} forecasts
 * @param {string} readAt
 * @param {number} [learned] the real starts by which they are corrected
 */
export function basisOf(forecasts, readAt, learned = 0) {
  const steered = forecasts.filter((forecast) => forecast.steered).length;
  const decider = steered === 0 ? "what the scheduler alone will do"
    : `what the scheduler will do with Dayahead's steering${steered < forecasts.length ? ", on the clusters that it steers" : ""}`;
  const unchecked = ` The ranges are not yet checked against this cluster's starts: Dayahead has seen ${count(learned, "start")}, and needs about ${whole(CHECKED_FROM)}.`;
  return `Expected times forecast ${decider}, from the cluster as it was at ${time(readAt)}. Four starts in five should lie in their range.${learned < CHECKED_FROM ? unchecked : ""}`;
}
