// Following the daemon: whether it is there, and when its reports may have changed.

import { Failure, ask } from "./api.js";

const RETRY_MS = 2000;
const HIDDEN_MS = 60_000;

/** The daemon's last word on itself. It is `lost` while it cannot be asked. */
export const status = { progress: [0, 0], standingLimits: [] };

let seen = "";
let waiting = new AbortController();

function interrupt() {
  waiting.abort();
  waiting = new AbortController();
}

/** Load everything again, after a change that the version could hide by changing back. */
export function startOver() {
  seen = "";
  interrupt();
}

// A browser has few connections to one server, and none to lend to a hidden tab.
document.addEventListener("visibilitychange", interrupt);

function pause(milliseconds, signal) {
  return new Promise((resume) => {
    signal.onabort = resume;
    setTimeout(resume, milliseconds);
  });
}

/** Never returns. A hidden tab only keeps the daemon awake, and catches up when it is shown. */
export async function follow({ onChange, onStatus }) {
  for (;;) {
    const { signal } = waiting;
    const before = JSON.stringify(status);
    try {
      const waitsOn = document.hidden ? "" : seen;
      Object.assign(status, await ask(`status?seen=${waitsOn}`, {}, { signal }), { lost: false });
    } catch (error) {
      if (!(error instanceof Failure)) throw error;
      if (signal.aborted) continue;
      status.lost = true;
      seen = "";
    }
    if (JSON.stringify(status) !== before) onStatus();
    if (!status.lost && status.version !== seen && !(document.hidden && seen)) {
      seen = status.version;
      onChange();
    }
    if (document.hidden || status.lost) await pause(document.hidden ? HIDDEN_MS : RETRY_MS, signal);
  }
}
