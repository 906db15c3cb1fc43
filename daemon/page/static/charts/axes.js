// Works out and draws the scales of charts.

import { h } from "../core/dom.js";

const LABEL_WIDTH = 72;
const HEADROOM = 1.04;

/** Returns the smallest round number that is at least `least`. */
function roundStep(least) {
  const power = 10 ** Math.floor(Math.log10(least));
  return power * [1, 2, 4, 5, 10].find((factor) => factor * power >= least);
}

export const gridLine = (left, right, y, text) => [
  h("path.grid", { d: `M${left} ${Math.round(y) + 0.5}H${right}` }),
  h("text", { x: left - 8, y: y + 4, "text-anchor": "end" }, text),
];

/** Returns the heights of `count` stacks of series. A null adds nothing. */
export const stackHeights = (series, count) =>
  Array.from({ length: count }, (_, index) =>
    series.reduce((sum, { values }) => sum + (values[index] ?? 0), 0),
  );

/** Returns `y(value)` and the grid, for a scale from zero. `tick(value)` labels a grid line. */
export function valueScale({ left, right, top, bottom }, values, { tick, fractional }) {
  const highest = values.reduce((a, b) => Math.max(a, b), 0) || 1;
  const step = Math.max(roundStep(highest / 5), fractional ? 0 : 1);
  const lines = Math.floor((HEADROOM * highest) / step);
  const y = (value) => bottom - ((bottom - top) * value) / (HEADROOM * highest);
  const grid = Array.from({ length: lines + 1 }, (_, line) =>
    gridLine(left, right, y(line * step), tick(line * step)),
  );
  return { y, grid };
}

/**
 * Returns a scale of `count` equal slots: `x(index)` is the middle of one. `label(index)` goes under
 * each slot whose `ordinal(index)` is round: a multiple of one of `strides`, if those are given.
 */
export function slotScale({ left, right, top, bottom }, count, axis) {
  const { label, ordinal = (index) => index, strides = [] } = axis;
  const slot = (right - left) / count;
  const x = (index) => left + (index + 0.5) * slot;
  const least = Math.ceil(LABEL_WIDTH / slot);
  const every = strides.find((stride) => stride >= least) ?? roundStep(least);
  const labels = Array.from({ length: count }, (_, index) => index)
    .filter((index) => ordinal(index) % every === 0 && x(index) < right - 12)
    .map((index) =>
      h("text", { x: x(index), y: bottom + 18, "text-anchor": "middle" }, label(index)),
    );
  return {
    slot,
    x,
    labels,
    nearest: (at) => (at < left || at >= right ? null : Math.floor((at - left) / slot)),
    highlight: (from, to) =>
      h("rect.band", {
        x: x(from) - slot / 2,
        y: top,
        width: Math.max((to - from + 1) * slot, 1),
        height: bottom - top,
      }),
  };
}
