// Draws figures, each with the reason why it is missing or inexact. The reports decide both.

import { h } from "../core/dom.js";
import { compact, exact, money, percent, whole } from "../core/format.js";
import { about } from "../daemon/heartbeat.js";
import { card, prose } from "./cards.js";
import { button } from "./controls.js";
import { explains } from "./tooltip.js";

const STATES = {
  limited: "limited",
  disabled: "disabled",
  unsupported: "unsupported",
  no_data: "no data",
};
const FORMATS = {
  costUsd: money,
  savingUsd: money,
  totalCostUsd: money,
  cacheHitRate: percent,
  calls: whole,
  invocations: whole,
};
const NAMES_SHOWN = 4;

export const flagsOn = (flags, ...fields) => flags.filter((flag) => fields.includes(flag.field));

/** Returns the mark that a report gives one of a row's figures: approximate, or a lower bound. */
const markOf = (row, name) =>
  row.approximate?.includes(name) ? "~" : row.limited?.includes(name) ? "≥" : "";

/** Returns flags for a figure that is missing for a reason that the report has no flag for. */
export const lacking = (reason) => [{ state: "no_data", code: "", reason }];

/**
 * Describes the figure `row[name]`. A null is a gap, never zero. `flags` go into a badge beside it.
 * `markedAs` is the name under which the row lists it as inexact.
 */
export function figure(
  row,
  name,
  { format = FORMATS[name] ?? compact, flags = [], markedAs = name } = {},
) {
  const [value, mark] = [row[name], markOf(row, markedAs)];
  const shown =
    value == null
      ? h("span.gap", {}, "n/a")
      : h(
          "data",
          { value, title: exact(value) },
          mark && h("span.mark", {}, mark),
          format(value, mark),
        );
  return h("span.figure", { "data-figure": name }, shown, badge(flags));
}

/** Returns a table's column of one figure. */
export const figureColumn = (id, title, more) => ({
  id,
  title,
  cell: (row) => figure(row, id),
  ...more,
});

/** Describes a small button that gives the reasons of some flags, if there are any. */
export function badge(flags) {
  if (!flags.length) return null;
  const found = causes(flags);
  const { state } = found[0];
  const props = { class: `flag ${state}`, "aria-label": `${STATES[state]}: why` };
  return button({ ...props, ...explains(found.map(cause)) }, state === "limited" ? "!" : "i");
}

/** Returns one entry for each cause, however many figures it touches, the gravest first. */
function causes(flags) {
  const order = Object.keys(STATES);
  const sorted = flags.toSorted((a, b) => order.indexOf(a.state) - order.indexOf(b.state));
  return [...Map.groupBy(sorted, (flag) => flag.code + flag.reason).values()].map((alike) => {
    const names = [...new Set(alike.map((flag) => flag.model ?? flag.runtime).filter(Boolean))];
    const more = names.splice(NAMES_SHOWN).length;
    return { ...alike[0], subjects: [...names, ...(more ? [`${more} more`] : [])].join(", ") };
  });
}

function cause({ state, subjects, reason, advice }) {
  return h(
    "div.cause",
    {},
    h("span.tag", { class: state }, STATES[state]),
    h(
      "p",
      {},
      subjects && h("b", {}, `${subjects}: `),
      prose(reason),
      advice && h("span.muted", {}, " ", prose(advice)),
    ),
  );
}

/** Leaves out the flags for what a runtime never logs, and for an empty range. */
export const noteworthy = (flags) =>
  flags.filter(({ code }) => !about.standingLimits.includes(code) && code !== "no_usage");

/** Describes the causes of a report's flags. */
export function qualityCard(all) {
  const flags = noteworthy(all);
  const head = {
    title: "Data quality",
    id: "quality",
    note: "≥ marks a lower bound, and ~ a cost that may be off either way.",
  };
  return flags.length > 0 && card(head, h("div.causes", {}, causes(flags).map(cause)));
}
