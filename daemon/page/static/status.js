// Following the daemon: whether it is there, and when its reports may have changed.

import { Failure, ask } from "./api.js";

const RETRY_MS = 2000;
const HIDDEN_MS = 60_000;

/** The daemon's last word on itself. `lost` is the failure, while it cannot be asked. */
export const status = { progress: [0, 0] };

function pause(milliseconds) {
  return new Promise((resume) => {
    const timer = setTimeout(done, milliseconds);
    function done() {
      clearTimeout(timer);
      document.removeEventListener("visibilitychange", done);
      resume();
    }
    document.addEventListener("visibilitychange", done);
  });
}

/** Never returns. A hidden tab only keeps the daemon awake, and catches up when it is shown. */
export async function follow({ onChange, onStatus }) {
  let seen = "";
  for (;;) {
    const before = JSON.stringify(status);
    try {
      Object.assign(status, await ask(`status?seen=${seen}`), { lost: null });
    } catch (error) {
      if (!(error instanceof Failure)) throw error;
      status.lost = { status: error.status };
      seen = "";
    }
    if (JSON.stringify(status) !== before) onStatus();
    if (!status.lost && status.version !== seen && !(document.hidden && seen)) {
      seen = status.version;
      onChange();
    }
    if (document.hidden) await pause(HIDDEN_MS);
    else if (status.lost) await pause(RETRY_MS);
  }
}
