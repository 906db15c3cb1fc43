// Shows the switch for detailed collection, with what it stores and for how long.

import { card, caveat, message, prose } from "../../components/cards.js";
import { button } from "../../components/controls.js";
import { h } from "../../core/dom.js";
import { redraw } from "../../core/events.js";
import { ask, attempt } from "../../daemon/api.js";
import { heartbeat, startOver } from "../../daemon/heartbeat.js";

export const title = "Detailed collection";
export const tab = "runs";

const FACTS = {
  "Stored while it is on": [
    "Each Run's project, runtime, models and start, and its calls' token counts",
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
    "Totals per project, runtime and model are always kept",
    "Sessions and causes are read from the logs when you ask",
    "No prompt, message, tool output or file's text is ever stored",
  ],
};
const AGENTS_PAGE =
  "An agent opened this page, so it cannot change the switch. Run `agentteam token ui` yourself to do that.";
let pending = false;
let problem = null;

export const load = async () => null;
export const draw = () => switchCard(title);

export function switchCard(heading) {
  const on = heartbeat.collection === "on";
  const props = {
    class: "switch",
    role: "switch",
    "aria-checked": on,
    "aria-label": title,
    disabled: heartbeat.agent,
  };
  const word = pending ? "Working…" : on ? "On" : "Off";
  const actions = button({ ...props, onclick: () => turn(!on) }, h("span", {}, word), h("i"));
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
  const note =
    "It keeps Runs: recorded launches, which can be exported and compared under controls.";
  return card(
    { id: "collection", title: heading, note, actions },
    heartbeat.agent && caveat(AGENTS_PAGE),
    message(problem, { role: "alert" }),
    h("div.facts", {}, Object.entries(FACTS).map(list)),
  );
}

async function turn(on) {
  if (pending) return;
  [pending, problem] = [true, null];
  redraw();
  const { value, failure } = await attempt(ask("switch", { on }));
  pending = false;
  if (failure) problem = `The switch was not changed: ${failure.message}`;
  else {
    heartbeat.collection = value.collection;
    startOver();
  }
  redraw();
}
