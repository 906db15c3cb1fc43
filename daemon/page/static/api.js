// Talking to the daemon.

const KEY = "agentteam-key";
const reports = new Map();

/** `status` is HTTP's, or 0 when the daemon did not answer. */
export class Failure extends Error {
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

// A tab keeps the key of the link that opened it, and so that caller's rights. A new tab takes
// the latest link's.
function key() {
  if (!sessionStorage[KEY] && localStorage[KEY]) sessionStorage[KEY] = localStorage[KEY];
  return sessionStorage[KEY];
}

/** The answer's text, exactly as the daemon wrote it. */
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

/** Trade the link's token for a key. A spent link still works in a browser that has one. */
export async function enter() {
  const token = new URLSearchParams(location.hash.slice(1)).get("token");
  if (!token) return;
  history.replaceState(null, "", location.pathname + location.search);
  try {
    sessionStorage[KEY] = localStorage[KEY] = (await ask("enter", {}, { secret: token })).key;
  } catch (error) {
    if (!(error instanceof Failure)) throw error;
  }
}

/** A report, asked for once until `forgetReports`. */
export function report(operation, request) {
  const id = JSON.stringify([operation, request]);
  if (!reports.has(id)) reports.set(id, ask(operation, request));
  return reports.get(id);
}

export const forgetReports = () => reports.clear();
