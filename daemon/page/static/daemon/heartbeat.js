// Follows the daemon: whether it answers and collects, and when its reports may have changed.

import { ask, attempt } from "./api.js";

const RETRY_MS = 2000;
const HIDDEN_MS = 60_000;
const PATIENCE_MS = 14_000; // the daemon answers within ten seconds, unless it is suspended

/** The last heartbeat. `lost` is true while the daemon cannot be asked. */
export const heartbeat = { progress: [0, 0] };
/** The labels and thresholds that the page shares with the commands. */
export const about = {};

let seen = "";
let waiting = new AbortController();

function interrupt() {
  waiting.abort();
  waiting = new AbortController();
}

/** Loads everything again, after a change that the version could hide by changing back. */
export function startOver() {
  seen = "";
  interrupt();
}

// A browser has few connections to one server, so a hidden tab holds none open.
document.addEventListener("visibilitychange", interrupt);
addEventListener("storage", () => heartbeat.lost && interrupt()); // another tab may have a new key

function pause(milliseconds, signal) {
  return new Promise((resume) => {
    signal.onabort = resume;
    setTimeout(resume, milliseconds);
  });
}

async function listen(interrupted) {
  const patience = new AbortController();
  const timer = setTimeout(() => patience.abort(), PATIENCE_MS);
  const options = { signal: AbortSignal.any([interrupted, patience.signal]) };
  try {
    const [beat, shared] = await Promise.all([
      ask(`heartbeat?seen=${document.hidden ? "" : seen}`, {}, options),
      seen ? {} : ask("about", {}, options),
    ]);
    // After an upgrade, the daemon needs the page that came with it.
    if (about.release && shared.release && shared.release !== about.release) location.reload();
    Object.assign(about, shared);
    return beat;
  } finally {
    clearTimeout(timer);
  }
}

/** Listens for ever. A hidden tab only keeps the daemon awake, and catches up when it is shown. */
export async function follow({ onNewData, onNewState }) {
  for (;;) {
    const { signal } = waiting;
    const before = JSON.stringify(heartbeat);
    const { value, failure } = await attempt(listen(signal));
    if (failure && signal.aborted) continue;
    Object.assign(heartbeat, value, { lost: Boolean(failure) });
    if (failure) seen = "";
    if (JSON.stringify(heartbeat) !== before) onNewState();
    if (value && value.version !== seen && !(document.hidden && seen)) {
      seen = value.version;
      onNewData();
    }
    if (document.hidden || failure) await pause(document.hidden ? HIDDEN_MS : RETRY_MS, signal);
  }
}
