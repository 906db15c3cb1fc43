// One measure over time, stacked by Agent, runtime, model or origin.

import { bars } from "../charts/bars.js";
import { COLOURS, OTHER } from "../colours.js";
import { h } from "../dom.js";
import * as format from "../format.js";
import { card, choices, legend } from "../parts.js";
import { PERIODS, isoDate, startOf } from "../periods.js";
import { go } from "../place.js";
import { markOf } from "../quality.js";
import { tipRow } from "../tooltip.js";

export const GROUPS = { agent: "Agent", runtime: "Runtime", model: "Model", origin: "Origin" };
const MEASURES = {
  total: "Tokens",
  uncachedInput: "Uncached",
  output: "Output",
  costUsd: "Cost",
  calls: "Calls",
};

export function timelineCard({ by, period, slots, ranked, colourOf, course, stacks, show }) {
  const measure = Object.hasOwn(MEASURES, show) ? show : "total";
  const isCost = measure === "costUsd";
  const { label, ordinal, strides, title, next } = PERIODS[period];
  const inSlots = (usage) => {
    const rows = Map.groupBy(usage.rows, (row) => startOf(row[period]));
    return slots.map((at) => rows.get(at) ?? []);
  };
  const [parts, wholes] = [inSlots(stacks), inSlots(course)];

  const layers = ranked.slice(0, COLOURS).map((name) => ({ name, colour: colourOf(name) }));
  if (ranked.length > COLOURS)
    layers.push({ name: format.counted(ranked.length - COLOURS, "other"), colour: OTHER });
  const rowsOf = (layer, index) => parts[index].filter((row) => colourOf(row[by]) === layer.colour);
  const sum = (rows) =>
    rows.reduce((all, row) => (row[measure] == null ? all : all + row[measure]), null);
  const isPartial = (row) => row[measure] == null || row.limited.includes(measure);
  const marks = slots.flatMap((_, index) =>
    parts[index].some(isPartial) ? [[index, "incomplete"]] : [],
  );

  const written = (rows) => {
    if (sum(rows) == null) return isCost ? "unpriced" : "not reported";
    // A sum of rows is short if any row is, or lacks the figure.
    const signs = rows.map((row) => (row[measure] == null ? "≥" : markOf(measure, row)));
    const mark = ["≥", "~"].find((sign) => signs.includes(sign)) ?? "";
    return mark + (isCost ? format.money : format.compact)(sum(rows), mark);
  };
  const tip = (index) => [
    h("h3", {}, title(slots[index])),
    Date.parse(course.since) > slots[index] &&
      h("p.muted", {}, `From ${format.moment(course.since)}, where the range starts`),
    layers
      .toReversed()
      .map(
        (layer) =>
          rowsOf(layer, index).length > 0 &&
          tipRow(layer.name, written(rowsOf(layer, index)), layer.colour),
      ),
    wholes[index].length
      ? h("div.tip-total", {}, tipRow("Total", written(wholes[index])))
      : h("p.muted", {}, "No usage was recorded."),
  ];
  const zoom = (index) =>
    go({ since: isoDate(slots[index]), until: isoDate(next(slots[index]) - 1) });

  const heading = `${MEASURES[measure]} per ${period}`;
  const actions = [
    choices("Measure", MEASURES, measure, (chosen) => go({ show: chosen })),
    choices("Stack by", GROUPS, by, (chosen) => go({ by: chosen })),
  ];
  return card(
    { title: heading, actions, id: "timeline" },
    bars(heading, {
      count: slots.length,
      series: layers.map((layer) => ({
        ...layer,
        values: slots.map((_, index) => sum(rowsOf(layer, index))),
      })),
      marks,
      label: (index) => label(slots[index]),
      ordinal: ordinal && ((index) => ordinal(slots[index])),
      strides,
      tick: (value) => (isCost ? "$" : "") + format.tick(value),
      fractional: isCost,
      tip,
      open: period === "hour" ? null : zoom,
    }),
    legend([
      ...layers,
      ...(marks.length ? [{ name: "Incomplete: see Data quality", colour: "incomplete" }] : []),
    ]),
  );
}
