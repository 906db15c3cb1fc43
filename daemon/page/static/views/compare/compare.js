// Shows two sessions, Runs or exported files side by side, and lets the user choose the two.

import { message } from "../../components/cards.js";
import { button, choices } from "../../components/controls.js";
import { h } from "../../core/dom.js";
import { go } from "../../navigation/place.js";
import { comparisonCards } from "./comparison.js";
import * as files from "./files.js";
import * as runs from "./runs.js";
import * as sessions from "./sessions.js";

export const title = "Compare";
export const tab = "compare";

// Each kind has `query(place)`, `load(query)`, `swap(place)`, `side(name, data)` and
// `picker(data)`.
// Its data has a `comparison` once both sides are chosen, or else perhaps a `problem`.
const KINDS = new Map(Object.entries({ sessions, runs, files }));
const TITLES = { sessions: "Sessions", runs: "Runs", files: "Exported files" };

const kindAt = ({ of }) => (KINDS.has(of) ? of : "sessions");

export const toolbar = (place) =>
  h(
    "div.toolbar",
    {},
    choices("Compare two", TITLES, kindAt(place), (of) => go({ view: "compare", of })),
  );

export const query = (place) => ({ of: kindAt(place), ...KINDS.get(kindAt(place)).query(place) });

export const load = async (asked) => ({ ...asked, ...(await KINDS.get(asked.of).load(asked)) });

export function draw(data, place) {
  const kind = KINDS.get(data.of);
  return [
    h(
      "div.sides",
      {},
      kind.side("baseline", data),
      button({ class: "button", onclick: () => kind.swap(place) }, "⇄ Swap"),
      kind.side("candidate", data),
    ),
    message(data.problem, { role: "alert" }),
    data.comparison && comparisonCards(data.comparison),
    kind.picker(data),
  ];
}
