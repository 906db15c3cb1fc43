// The range picker and the filters.

import { report } from "./api.js";
import { h } from "./dom.js";
import { choices } from "./parts.js";
import { isCustom, isoDate, usageRange } from "./periods.js";
import { FILTERS, go, link } from "./place.js";

const RANGES = {
  "6h": "6h",
  "24h": "24h",
  "7d": "7d",
  "30d": "30d",
  "90d": "90d",
  all: "All",
  custom: "Dates",
};
const EVERY = { agent: "All Agents", runtime: "All runtimes", model: "All models" };

/** Every name that the filters can take in this range. */
export async function loadNames(place) {
  return (await report("usage", { ...usageRange(place), by: Object.keys(FILTERS) })).rows;
}

export function toolbar(place, names = []) {
  const pick = (range) =>
    go(
      range === "custom"
        ? { since: isoDate(Date.now() - 6 * 864e5), until: isoDate(Date.now()) }
        : { range, since: null, until: null },
    );
  const filtered = Object.keys(FILTERS).some((kind) => place[kind]);
  return h(
    "div.toolbar",
    {},
    choices("Range", RANGES, isCustom(place) ? "custom" : place.range, pick),
    isCustom(place) &&
      h("div.dates", {}, dateField(place, "since", "From"), "to", dateField(place, "until", "To")),
    h(
      "div.filters",
      {},
      filtered &&
        link({ agent: null, runtime: null, model: null }, { class: "clear" }, "Clear filters"),
      Object.keys(FILTERS).map((kind) => filter(place, kind, names)),
    ),
  );
}

function dateField(place, name, label) {
  // A year passes through 0002 and 0020 while it is typed.
  const onchange = ({ target }) =>
    target.value && target.validity.valid && go({ [name]: target.value });
  const limits = { min: "2000-01-01", max: "2999-12-31" };
  return h("input", { type: "date", "aria-label": label, ...limits, value: place[name], onchange });
}

function filter(place, kind, names) {
  const chosen = place[kind] ?? "";
  const values = [...new Set(["", chosen, ...names.map((row) => row[kind])])].sort((a, b) =>
    a.localeCompare(b),
  );
  const option = (value) =>
    h("option", { key: value, value, selected: value === chosen }, value || EVERY[kind]);
  const onchange = ({ target }) => go({ [kind]: target.value });
  return h(
    "select",
    { "aria-label": FILTERS[kind], class: chosen && "set", onchange },
    values.map(option),
  );
}
