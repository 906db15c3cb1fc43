// Draws stacked bars. A null draws nothing, so a gap never looks like a small figure.

import { h } from "../core/dom.js";
import { slotScale, stackHeights, valueScale } from "./axes.js";
import { chart } from "./chart.js";

const MARGIN = { left: 46, right: 4, top: 18, bottom: 24 };

/**
 * Describes the chart. `series` have a `colour` and `values`, the lowest first. The bars whose
 * indexes are in `incomplete` get a ring. `axis` is for the two scales in axes.js.
 */
export function bars(title, { count, series, incomplete, axis, tip, open }) {
  const heights = stackHeights(series, count);

  function plot(edges) {
    const { y, grid } = valueScale(edges, heights, axis);
    const { slot, x, labels, nearest, highlight } = slotScale(edges, count, axis);
    const thickness = slot < 3 ? slot : Math.min(slot * 0.76, 72);
    const floors = new Array(count).fill(0);
    const layer = ({ colour, values }) => {
      const boxes = values.map((value, index) => {
        if (!value) return "";
        const [from, to] = [y(floors[index]), y((floors[index] += value))];
        const hairline = from - to > 3 && slot >= 3 ? 1 : 0;
        return `M${x(index) - thickness / 2} ${from}h${thickness}v${to - from + hairline}h${-thickness}z`;
      });
      return h("path.bar", { class: colour, d: boxes.join("") });
    };
    const ring = (index) =>
      h("circle.incomplete", { cx: x(index), cy: y(heights[index]) - 7, r: 3 });
    return {
      shapes: [grid, series.map(layer), incomplete.map(ring), labels],
      anchor: (index) => [x(index) + thickness / 2 - 6, edges.top],
      nearest,
      highlight,
    };
  }
  return chart("bars", title, { count, margin: MARGIN, plot, tip, open });
}
