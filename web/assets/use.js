// What a job asked for, was given and used, in words. What was not measured is unknown, and never zero.

import { count, duration, percent, span } from "./format.js";

/** @type {Record<string, string>} */
export const findingNames = { over_requested_limit: "Over-requested limit", idle_gpus: "Idle GPUs", partly_running: "Partly running" };

/** @param {api.Requested} requested */
export const limitOf = ({ limit }) => (limit ? `for ${span(duration(limit))}` : "with no time limit");

/** @param {api.Allocated} allocated */
export const heldOf = ({ from, until, ended, gpus, takes_up: takesUp }) =>
  `for ${span(Date.parse(until) - Date.parse(from))}${ended ? "" : " so far"}${takesUp > gpus ? `; its CPUs and memory take up ${count(takesUp, "GPU")}` : ""}`;

/**
 * The share of the measured hours in which GPUs computed.
 * @param {number | undefined} busy
 * @param {number | undefined} measured
 * @param {boolean | undefined} atMost
 */
export const busyShare = (busy, measured, atMost) => (busy === undefined || !measured ? "Unknown" : `${atMost ? "≤ " : ""}${percent(busy / measured)}`);

/** @param {api.Use | undefined} use */
export const usedOf = (use) => busyShare(use?.busy, use?.measured, use?.at_most);

/** @param {api.Use | undefined} use */
export const memoryOf = (use) => (use?.memory_gb === undefined ? "" : `up to ${Math.round(use.memory_gb)} GB on a GPU`);
