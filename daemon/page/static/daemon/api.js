// Sends requests to the daemon, and keeps the key that lets this page do so.

const KEY = "agentteam-key";
const DAEMON = "agentteam-daemon";
const reports = new Map();

/** A request that failed. `status` is HTTP's, or 0 when the daemon did not answer. */
export class Failure extends Error {
  constructor(status, message) {
    super(message);
    this.status = status;
  }

  /** Whether the page has no daemon to ask, as against a request that the daemon refused. */
  get isDisconnected() {
    return this.status === 0 || this.status === 401;
  }
}

/**
 * Returns this tab's key. A tab keeps the key of the link that opened it, and so that caller's
 * rights. A new tab, or one whose key has died with its daemon, takes the latest link's.
 */
function key() {
  if (!sessionStorage[KEY] && localStorage[KEY]) sessionStorage[KEY] = localStorage[KEY];
  return sessionStorage[KEY];
}

/** Returns the answer's text, exactly as the daemon wrote it. */
export async function send(operation, request = {}, { secret = key(), signal } = {}) {
  if (!secret) throw new Failure(401, "this page has not been let in");
  let response, body;
  try {
    response = await fetch(`/page/${operation}`, {
      method: "POST",
      headers: { authorization: `Bearer ${secret}` },
      body: JSON.stringify(request),
      signal,
    });
    body = response.ok ? await response.text() : await response.json();
  } catch {
    throw new Failure(0, "the daemon does not answer");
  }
  if (response.ok) return body;
  if (response.status === 401) forgetKey(secret);
  throw new Failure(response.status, body.error);
}

function forgetKey(secret) {
  for (const storage of [sessionStorage, localStorage]) {
    if (storage[KEY] === secret) storage.removeItem(KEY);
  }
}

export const ask = async (...call) => JSON.parse(await send(...call));

/** Resolves to `{ value }`, or to `{ failure }` if a request that `promise` waits for fails. */
export const attempt = (promise) =>
  promise.then(
    (value) => ({ value }),
    (failure) => (failure instanceof Failure ? { failure } : Promise.reject(failure)),
  );

/**
 * Trades the link's token for a key, and returns whether the daemon is new to this browser.
 * A spent link still works in a browser that has a key.
 */
export async function enter() {
  const token = new URLSearchParams(location.hash.slice(1)).get("token");
  if (!token) return false;
  history.replaceState(history.state, "", location.pathname + location.search);
  const { value } = await attempt(ask("enter", {}, { secret: token }));
  if (!value) return false;
  const isNew = localStorage[DAEMON] !== value.daemon;
  localStorage[DAEMON] = value.daemon;
  sessionStorage[KEY] = localStorage[KEY] = value.key;
  return isNew;
}

/** Returns a report, which is asked for only once until `forgetReports` or a failure. */
export function report(operation, request) {
  const id = JSON.stringify([operation, request]);
  if (!reports.has(id)) {
    reports.set(id, ask(operation, request));
    reports.get(id).catch(() => reports.delete(id));
  }
  return reports.get(id);
}

export const forgetReports = () => reports.clear();
