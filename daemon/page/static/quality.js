// Figures, each with the reason why it is missing or incomplete beside it.

import { h } from "./dom.js";
import { compact, exact } from "./format.js";
import { card, prose } from "./parts.js";
import { status } from "./status.js";
import { explains } from "./tooltip.js";

const STATES = {
  limited: "limited",
  disabled: "disabled",
  unsupported: "unsupported",
  no_data: "no data",
};
const NAMES_SHOWN = 4;

export const about = (flags, ...fields) => flags.filter((flag) => fields.includes(flag.field));
const isLimited = (flags) => flags.some((flag) => flag.state === "limited");

/** The mark before a figure, as the report decided for the row, Run or summary that holds it. */
export const markOf = (name, { limited, approximate }) =>
  approximate?.includes(name) ? "~" : limited?.includes(name) ? "≥" : "";

/** A figure that the report does not have, for a reason that it gives no flag for. */
export const lacking = (reason) => [{ state: "no_data", code: "", reason }];

/**
 * A null value is a gap, never zero. `mark` goes before a value that is a bound or approximate,
 * `name` is the figure's key in the JSON, and `spelled` names the state in a word.
 */
export function figure(value, options = {}) {
  const { format = compact, flags = [], mark = "", name, spelled = false } = options;
  const shown =
    value == null
      ? h("span.gap", {}, "n/a")
      : h(
          "data",
          { value, title: exact(value) },
          mark && h("span.mark", {}, mark),
          format(value, mark),
        );
  const worded = spelled && (value == null || isLimited(flags));
  return h("span.figure", { "data-figure": name }, shown, badge(flags, worded));
}

export function badge(flags, worded = true) {
  if (!flags.length) return null;
  const found = causes(flags);
  const { state } = found[0];
  const props = {
    type: "button",
    class: `${state} ${worded ? "worded" : ""}`,
    ...explains(found.map(cause)),
  };
  const sign = state === "limited" ? "!" : "i";
  return h(
    "button.flag",
    { ...props, "aria-label": `${STATES[state]}: why` },
    worded ? STATES[state] : sign,
  );
}

/** One entry for each cause, however many figures it touches, the gravest first. */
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
    h("span.flag.worded", { class: state }, STATES[state]),
    h(
      "p",
      {},
      subjects && h("b", {}, `${subjects}: `),
      prose(reason),
      advice && h("span.muted", {}, " ", prose(advice)),
    ),
  );
}

/** The causes, without the standing limits of runtimes, which only a figure's badge gives. */
export function qualityCard(all) {
  const flags = all.filter((flag) => !status.standingLimits.includes(flag.code));
  if (!flags.length) return null;
  return card(
    { title: "Data quality", id: "quality" },
    h("div.causes", {}, causes(flags).map(cause)),
  );
}
