// The switch for detailed collection, with what it stores and for how long.

import { Failure, ask } from "../api.js";
import { h } from "../dom.js";
import { card, caveat, prose } from "../parts.js";
import { redraw } from "../place.js";
import { startOver, status } from "../status.js";

export const title = "Detailed collection";
export const tab = "collection";

const FACTS = {
  "Stored while it is on": [
    "Each Run's Agent, runtime, models and start, and its calls' token counts",
    "Token counts per session",
    "Names and estimated sizes of context blocks and tools",
    "Keyed hashes of tasks and blocks, for comparison",
  ],
  "For how long": [
    "Seven days, in your TSDB",
    "Turning it on reads the last seven days from the logs, except while you had it off",
    "Turning it off deletes nothing; `agentteam token erase` does",
  ],
  "On or off": [
    "Totals per Agent, runtime and model are always kept",
    "No prompt, message, tool output or file's text is ever stored",
  ],
};
let pending = false;
let failure = null;

export const draw = () => switchCard(title);

export function switchCard(heading) {
  const on = status.collection === "on";
  const props = {
    type: "button",
    role: "switch",
    "aria-checked": on,
    "aria-label": title,
    disabled: status.agent,
  };
  const word = pending ? "Working…" : on ? "On" : "Off";
  const control = h(
    "button.switch",
    { ...props, onclick: () => turn(!on) },
    h("span", {}, word),
    h("i"),
  );
  const list = ([name, facts]) =>
    h(
      "div",
      {},
      h("h3", {}, name),
      h(
        "ul",
        {},
        facts.map((fact) => h("li", {}, prose(fact))),
      ),
    );
  const note = "It shows Runs, sessions and the context that their calls carried.";
  return card(
    { id: "collection", title: heading, note, actions: control },
    status.agent &&
      caveat(
        "An agent opened this page, so it cannot change the switch. Run `agentteam token ui` yourself to do that.",
      ),
    failure && h("p.message", { role: "alert" }, failure),
    h("div.facts", {}, Object.entries(FACTS).map(list)),
  );
}

async function turn(on) {
  if (pending) return;
  [pending, failure] = [true, null];
  redraw();
  try {
    status.collection = (await ask("switch", { on })).collection;
    startOver();
  } catch (error) {
    if (!(error instanceof Failure)) throw error;
    failure = `The switch was not changed: ${error.message}`;
  }
  pending = false;
  redraw();
}
