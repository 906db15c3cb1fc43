// Defines what the overview can measure and group by, and ranks names by the chosen measure.

import { coloursOf } from "../../charts/colours.js";
import { FILTERS } from "../../navigation/place.js";

export const GROUPINGS = { ...FILTERS, origin: "Origin" };
// `sessionsBy` is the nearest figure that a session has.
export const MEASURES = {
  costUsd: { title: "Cost", sessionsBy: "costUsd" },
  total: { title: "Tokens", sessionsBy: "input" },
  uncachedInput: { title: "Uncached", sessionsBy: "input" },
  output: { title: "Output", sessionsBy: "output" },
  calls: { title: "Calls", sessionsBy: "calls" },
};

export const groupingAt = ({ by }) => (Object.hasOwn(GROUPINGS, by) ? by : "agent");

/** Returns the chosen measure. Where nothing has a price, tokens stand in for cost. */
export function measureAt({ show }, totals) {
  const chosen = Object.hasOwn(MEASURES, show) ? show : "costUsd";
  return chosen === "costUsd" && !totals.costUsd ? "total" : chosen;
}

/** Returns the names of a `usage` report, largest first by the measure, and their colours. */
export function rankingOf({ rows }, by, measure) {
  const size = (row) => row[measure] ?? -1;
  const names = rows.toSorted((a, b) => size(b) - size(a)).map((row) => row[by]);
  return { by, measure, names, colourOf: coloursOf(by, names) };
}
