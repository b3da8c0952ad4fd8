import { parameter } from "./dom.js";

const TOKEN = "dayahead-token";

/** A request that the server refused, with its reason. */
export class Refusal extends Error {
  /**
   * @param {number} status
   * @param {string} reason
   */
  constructor(status, reason) {
    super(reason);
    this.status = status;
  }
}

/** @param {unknown} error */
export const causeOf = (error) =>
  error instanceof Refusal ? `${error.message}.` : "Dayahead does not answer. Check that it is running, and try again.";

export const hasToken = () => localStorage.getItem(TOKEN) !== null;

/**
 * Signs in or out.
 * @param {string | null} token
 */
export function useToken(token) {
  if (token) localStorage.setItem(TOKEN, token);
  else localStorage.removeItem(TOKEN);
  location.reload();
}

/**
 * @param {string} path below /api/v1/
 * @param {RequestInit} [options]
 */
export async function request(path, options) {
  const headers = hasToken() ? { Authorization: `Bearer ${localStorage.getItem(TOKEN)}` } : undefined;
  const reply = await fetch(`/api/v1/${path}`, { ...options, headers });
  if (reply.ok) return reply;
  const body = await reply.json().catch(() => ({ error: `the server answered with status ${reply.status}` }));
  throw new Refusal(reply.status, body.error);
}

/**
 * @param {string} path
 * @returns {Promise<any>} what openapi.yaml says of the path
 */
export const get = async (path) => (await request(path)).json();

/**
 * @param {string} path
 * @param {unknown} [body]
 * @returns {Promise<any>}
 */
export const post = async (path, body) => (await request(path, { method: "POST", body: JSON.stringify(body) })).json();

/**
 * Gets a document of the cycle that the address names, or else of the one in the status.
 * @param {string} path
 * @param {api.Status} status
 */
export function getOfCycle(path, status) {
  const cycle = parameter("cycle") || status.cycle;
  return get(cycle ? `${path}?cycle=${encodeURIComponent(cycle)}` : path);
}

/**
 * Gets the timeline of the cycle that the address names, or else that of the present plan.
 * @returns {Promise<api.Timeline>}
 */
export const getTimeline = () => get(parameter("cycle") ? `timeline?cycle=${encodeURIComponent(parameter("cycle"))}` : "timeline");

/**
 * Passes on each status until the stream breaks. EventSource could not send the token.
 * @param {(status: api.Status) => void} take
 * @param {AbortSignal} signal
 */
export async function follow(take, signal) {
  const reply = await request("updates", { signal });
  const reader = /** @type {NonNullable<Response["body"]>} */ (reply.body).pipeThrough(new TextDecoderStream()).getReader();
  for (let rest = "", part = await reader.read(); !part.done; part = await reader.read()) {
    const events = (rest + part.value).split("\n\n");
    rest = events.pop() ?? "";
    for (const event of events) take(JSON.parse(event.slice("data: ".length)));
  }
}
