// Stacked bars. A null draws nothing, so a gap never looks like a small figure.

import { h } from "../dom.js";
import { chart, gridLine } from "./chart.js";

const MARGIN = { left: 46, right: 4, top: 18, bottom: 24 };
const LABEL_WIDTH = 62;
const MARKS = {
  compaction: (x, y, top) => `M${x - 0.5} ${y}V${top}h1V${y}zM${x} ${top - 11}l5 5.5-5 5.5-5-5.5z`,
  miss: (x, y) => `M${x} ${y - 4}l-4.5-8h9z`,
  incomplete: (x, y) => `M${x} ${y - 4}a3.5 3.5 0 1 1 0.01 0z`,
};

/**
 * `series` have a `colour` and `values`, the lowest first. `marks` are `[index, kind]`.
 * `tick(value)` goes beside the axis, and `label(index)` under each bar whose `ordinal(index)` is
 * round: a multiple of one of `strides`, if those are given.
 */
export function bars(
  title,
  {
    count,
    series,
    marks = [],
    label,
    ordinal = (index) => index,
    strides = [],
    tick,
    fractional,
    tip,
    open,
  },
) {
  const heights = Array.from({ length: count }, (_, at) =>
    series.reduce((sum, each) => sum + (each.values[at] ?? 0), 0),
  );
  const highest = heights.reduce((a, b) => Math.max(a, b), 0) || 1;
  const step = Math.max(roundStep(highest / 4), fractional ? 0 : 1);
  const lines = Math.ceil(highest / step);

  function plot({ left, right, top, bottom }) {
    const slot = (right - left) / count;
    const thickness = slot < 3 ? slot : Math.min(slot * 0.76, 72);
    const x = (index) => left + (index + 0.5) * slot;
    const y = (value) => bottom - ((bottom - top) * value) / (lines * step);
    const floors = new Array(count).fill(0);
    const layer = ({ colour, values }) => {
      const boxes = values.map((value, index) => {
        if (!value) return "";
        const [from, to] = [y(floors[index]), y((floors[index] += value))];
        const tall = from - to > 3 && slot >= 3 ? from - to - 1 : from - to; // a hairline between layers
        return `M${x(index) - thickness / 2} ${from}h${thickness}v${-tall}h${-thickness}z`;
      });
      return h("path.bar", { class: colour, d: boxes.join("") });
    };
    const least = Math.ceil(LABEL_WIDTH / slot);
    const every = strides.find((stride) => stride >= least) ?? roundStep(least);
    const labelled = heights
      .map((_, index) => index)
      .filter((index) => ordinal(index) % every === 0 && x(index) < right - 12);
    const markPath = (kind) =>
      marks
        .map(([index, its]) => (its === kind ? MARKS[kind](x(index), y(heights[index]), top) : ""))
        .join("");
    return {
      shapes: [
        Array.from({ length: lines + 1 }, (_, line) =>
          gridLine(left, right, y(line * step), tick(line * step)),
        ),
        series.map(layer),
        Object.keys(MARKS).map((kind) => h("path.sign", { class: kind, d: markPath(kind) })),
        labelled.map((index) =>
          h("text", { x: x(index), y: bottom + 18, "text-anchor": "middle" }, label(index)),
        ),
      ],
      nearest: (at) => (at < left || at >= right ? null : Math.floor((at - left) / slot)),
      anchor: (index) => [x(index) + thickness / 2 - 6, top],
      highlight: (index) =>
        h("rect.band", {
          x: x(index) - slot / 2,
          y: top,
          width: Math.max(slot, 1),
          height: bottom - top,
        }),
    };
  }
  return chart("bars", title, { count, margin: MARGIN, plot, tip, open });
}

function roundStep(least) {
  const power = 10 ** Math.floor(Math.log10(least));
  return power * [1, 2, 4, 5, 10].find((factor) => factor * power >= least);
}

/** A figure's course over the range, too small to need axes. */
export function sparkline(values, highest = Math.max(...values)) {
  const box = (value, index) =>
    value ? `M${index + 0.12} 1h.76v${-Math.max(value / highest, 0.04)}h-.76z` : "";
  const props = {
    viewBox: `0 0 ${values.length} 1`,
    preserveAspectRatio: "none",
    "aria-hidden": true,
  };
  return h("svg.sparkline", props, h("path", { d: values.map(box).join("") }));
}
