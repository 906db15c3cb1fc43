// Draws one measure over time, stacked by project, runtime, model or origin.

import { bars } from "../../charts/bars.js";
import { COLOURS, OTHER } from "../../charts/colours.js";
import { PERIODS, extent, periodFor, slotsOf, startOf } from "../../charts/periods.js";
import { card } from "../../components/cards.js";
import { choices } from "../../components/controls.js";
import { figure } from "../../components/figures.js";
import { legend } from "../../components/meters.js";
import { tipRow } from "../../components/tooltip.js";
import { h } from "../../core/dom.js";
import { counted, moment, tick } from "../../core/format.js";
import { report } from "../../daemon/api.js";
import { FILTERS, go, here } from "../../navigation/place.js";
import { isoDate } from "../../navigation/ranges.js";
import { GROUPINGS, MEASURES } from "./measures.js";

const NAMES_IN_TIP = 8;

/** Loads each period's total, and its parts. `groups` is a `usage` report of the same range. */
export async function loadTimeline(selection, by, groups) {
  const usage = (...keys) => report("usage", { ...selection, by: keys });
  const days = groups.since ? [] : (await usage("day")).rows;
  const period = periodFor(
    extent(
      groups,
      days.map((row) => row.day),
    ),
  );
  const [totals, parts] = await Promise.all([usage(period), usage(period, by)]);
  return { period, totals, parts };
}

export function timelineCard({ period, totals, parts }, ranking) {
  const { by, measure, colourOf } = ranking;
  const { label, ordinal, strides, title, next } = PERIODS[period];
  const slots = slotsOf(totals, period);
  const [totalRows, partRows] = [totals, parts].map(({ rows }) => {
    const bySlot = Map.groupBy(rows, (row) => startOf(row[period]));
    return slots.map((at) => bySlot.get(at) ?? []);
  });
  const height = (rows, colour) =>
    rows.reduce((sum, row) => sum + (colourOf(row[by]) === colour ? row[measure] : 0), 0);
  const layers = layersOf(ranking);
  // A ring on every bar would say nothing, so only a missing part gets one.
  const incomplete = slots.flatMap((_, index) =>
    partRows[index].some((row) => row[measure] == null) ? [index] : [],
  );
  const tip = (index) => [
    h("h3", {}, title(slots[index])),
    Date.parse(totals.since) > slots[index] &&
      h("p.muted", {}, `From ${moment(totals.since)}, where the range starts`),
    periodTip(partRows[index], totalRows[index][0], ranking),
  ];
  const open = (index) =>
    go({ range: null, since: isoDate(slots[index]), until: isoDate(next(slots[index]) - 1) });
  const isCost = measure === "costUsd";
  const heading = `${MEASURES[measure].title} per ${period}`;
  return card(
    { title: heading, actions: pickers(by, measure), id: "timeline" },
    bars(heading, {
      count: slots.length,
      series: layers.map(({ colour }) => ({
        colour,
        values: partRows.map((rows) => height(rows, colour)),
      })),
      incomplete,
      axis: {
        label: (index) => label(slots[index]),
        ordinal: ordinal && ((index) => ordinal(slots[index])),
        strides,
        tick: (value) => (isCost ? "$" : "") + tick(value),
        fractional: isCost,
      },
      tip,
      open: period === "hour" && slots.length <= 25 ? null : open,
    }),
    legend([
      ...layers,
      ...(incomplete.length ? [{ name: "Part of it is missing", colour: "incomplete" }] : []),
    ]),
  );
}

/** Returns a layer for each of the largest names, and one for the rest. A click filters by one. */
function layersOf({ by, names, colourOf }) {
  const layers = names.slice(0, COLOURS).map((name) => {
    const pressed = here()[by] === name;
    const onclick = by in FILTERS && (() => go({ [by]: pressed ? null : name }));
    return { name, colour: colourOf(name), onclick, pressed };
  });
  const rest = names.length - COLOURS;
  return rest > 0 ? [...layers, { name: counted(rest, "other"), colour: OTHER }] : layers;
}

function periodTip(rows, total, { by, measure, colourOf }) {
  if (!total) return h("p.muted", {}, "No usage was recorded.");
  const largest = rows.toSorted((a, b) => b[measure] - a[measure]);
  const rest = largest.splice(NAMES_IN_TIP);
  return [
    largest.map((row) => tipRow(row[by], figure(row, measure), colourOf(row[by]))),
    rest.length > 0 && h("p.muted", {}, `and ${rest.length} more`),
    h("div.tip-total", {}, tipRow("Total", figure(total, measure))),
  ];
}

function pickers(by, measure) {
  const titles = Object.fromEntries(
    Object.entries(MEASURES).map(([key, { title }]) => [key, title]),
  );
  return [
    choices("Measure", titles, measure, (show) => go({ show, sort: null })),
    choices("By", GROUPINGS, by, (chosen) => go({ by: chosen, sort: null })),
  ];
}
