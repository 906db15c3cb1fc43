// Draws the range picker and the filters.

import { choices, iconButton, select } from "../components/controls.js";
import { h } from "../core/dom.js";
import { report } from "../daemon/api.js";
import { FILTERS, go, here } from "../navigation/place.js";
import { daysOf, endsOf, hasDates, rangeOf, stepped } from "../navigation/ranges.js";

const RANGES = {
  today: "Today",
  yesterday: "Yesterday",
  "7d": "7d",
  "30d": "30d",
  "90d": "90d",
  all: "All",
};
const ANY = { agent: "All projects", runtime: "All runtimes", model: "All models" };
const NO_FILTERS = { agent: null, runtime: null, model: null };

let names = []; // rows with every name that the filters can take
let isTypingDate = false;

/** Loads the names for the filters. A view with these controls calls it as it loads. */
export async function loadFilterNames(range = rangeOf(here())) {
  names = (await report("usage", { ...range, by: Object.keys(FILTERS) })).rows;
}

export function rangeToolbar(place) {
  const pick = (range) => go({ range, since: null, until: null });
  return h(
    "div.toolbar",
    {},
    choices("Range", RANGES, hasDates(place) ? null : place.range, pick),
    dates(place),
    h(
      "div.filters",
      {},
      Object.keys(FILTERS).map((kind) => filter(place, kind)),
      iconButton(
        "Clear filters",
        "×",
        Object.keys(FILTERS).some((kind) => place[kind]) && (() => go(NO_FILTERS)),
      ),
    ),
  );
}

function dates(place) {
  const shown = hasDates(place) ? { ...daysOf(place), ...place } : (daysOf(place) ?? {});
  const step = (label, sign, direction) => {
    const range = stepped(place, direction);
    return iconButton(label, sign, range && (() => go(range)));
  };
  return h(
    "div.dates",
    {},
    step("Earlier", "‹", -1),
    dateField(shown, "since", "From"),
    "–",
    dateField(shown, "until", "To"),
    step("Later", "›", 1),
  );
}

/** Draws a date input. A date passes through others while it is typed, and is one step for Back. */
function dateField(shown, name, label) {
  const onchange = ({ target }) => {
    if (!target.value || !target.validity.valid) return;
    const { since, until } = shown;
    go({ range: null, since, until, [name]: target.value }, { replace: isTypingDate });
    isTypingDate = true;
  };
  const onblur = () => {
    const { since, until } = endsOf(here());
    if (isTypingDate && since !== here().since) go({ since, until }, { replace: true });
    isTypingDate = false;
  };
  const limits = { min: "2000-01-01", max: "2999-12-31" };
  return h("input", {
    type: "date",
    "aria-label": label,
    ...limits,
    value: shown[name],
    onchange,
    onblur,
  });
}

export function filter(place, kind) {
  const chosen = place[kind] ?? "";
  const values = [...new Set(["", chosen, ...names.map((row) => row[kind])])];
  const options = values
    .sort((a, b) => a.localeCompare(b))
    .map((value) => [value, value || ANY[kind]]);
  const props = { "aria-label": FILTERS[kind], class: chosen && "set", title: chosen || null };
  return select(props, options, chosen, (value) => go({ [kind]: value }));
}
