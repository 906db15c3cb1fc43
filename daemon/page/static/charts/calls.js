// Draws a conversation call by call, as stacked steps, with its cache misses and compactions above.

import { h } from "../core/dom.js";
import { slotScale, stackHeights, valueScale } from "./axes.js";
import { chart } from "./chart.js";

const MARGIN = { left: 46, right: 4, top: 50, bottom: 24 };
const LETTER_PX = 6.4; // the mean width of a label's letters
const LEAST_LABELLED_PX = 12; // the height of a band that can hold a label
const SNAP_PX = 14;
// The outline of each kind of mark, from its lowest point, for a half width.
const SIGNS = {
  miss: (half) => `l${-half} ${-2 * half}h${2 * half}z`,
  compaction: (half) => `l${-half} ${-half} ${half} ${-half} ${half} ${half}z`,
};

/**
 * Describes the chart.
 *
 * `series` have a `colour` and `values`, the lowest first. One with a `label` is outlined and named
 * in place, and one that is `dimmed` is drawn faintly. `marks` have an `index`, a `kind` and the
 * `lines` of a label, the most important first. `spiky` says that single calls stand out, and must
 * show even if they are narrower than a pixel. The rest is for `chart` and the scales.
 */
export function callChart(title, { count, series, marks, spiky, axis, chosen, ...actions }) {
  const heights = stackHeights(series, count);

  function plot(edges) {
    const { y, grid } = valueScale(edges, heights, axis);
    const scale = slotScale(edges, count, axis);
    const { x, slot } = scale;
    const bands = stacked(series, count);
    return {
      shapes: [
        grid,
        bands.map((band) => bandShape(band, scale, y)),
        slot >= 6 && h("path.seam", { d: seams(heights, scale, y) }),
        bands.map((band) => band.label && bandLabel(band, scale, y)),
        markShapes(marks, edges, x, (index) => y(heights[index])),
        chosen !== null && chosenShape(x(chosen), slot, edges),
        scale.labels,
      ],
      nearest: (atX, atY) => {
        // Among thousands of calls, a marked one is narrower than a pixel.
        const reach = atY < edges.top ? SNAP_PX : slot < 2 ? 3 : 0;
        const distance = ({ index }) => Math.abs(x(index) - atX);
        const [near] = marks
          .filter((mark) => distance(mark) < reach)
          .sort((a, b) => distance(a) - distance(b));
        return near?.index ?? scale.nearest(atX);
      },
      anchor: (index) => [x(index), edges.top],
      highlight: scale.highlight,
    };
  }
  return chart(spiky ? "calls spiky" : "calls", title, {
    count,
    margin: MARGIN,
    plot,
    chosen,
    ...actions,
  });
}

/** Gives each series its `floors` and `ceilings` in the stack. */
function stacked(series, count) {
  let ceilings = new Array(count).fill(0);
  return series.map((layer) => {
    const floors = ceilings;
    ceilings = floors.map((floor, index) => floor + (layer.values[index] ?? 0));
    return { ...layer, floors, ceilings };
  });
}

/** Returns the `[first, last]` indexes of each stretch of calls in which a series has a value. */
function stretches(values) {
  const found = [];
  values.forEach((value, index) => {
    if (value && values[index - 1]) found.at(-1)[1] = index;
    else if (value) found.push([index, index]);
  });
  return found;
}

function bandShape({ colour, label, dimmed, values, floors, ceilings }, { x, slot }, y) {
  const edge = (index) => (x(index) - slot / 2).toFixed(2);
  const level = (value) => y(value).toFixed(1);
  const outline = ([first, last]) => {
    let path = `M${edge(first)} ${level(ceilings[first])}`;
    for (let index = first + 1; index <= last; index++) {
      if (ceilings[index] !== ceilings[index - 1])
        path += `H${edge(index)}V${level(ceilings[index])}`;
    }
    path += `H${edge(last + 1)}V${level(floors[last])}`;
    for (let index = last; index > first; index--) {
      if (floors[index] !== floors[index - 1])
        path += `H${edge(index)}V${level(floors[index - 1])}`;
    }
    return `${path}H${edge(first)}z`;
  };
  const classes = [colour, label && "outlined", dimmed && "dimmed"].filter(Boolean).join(" ");
  return h("path.bar", { class: classes, d: stretches(values).map(outline).join("") });
}

/** Returns thin lines between neighbouring calls. */
const seams = (heights, { x, slot }, y) =>
  heights.map((height, index) => `M${x(index) + slot / 2} ${y(0)}V${y(height)}`).join("");

/** Names a band along its longest level stretch, if that has room. */
function bandLabel({ label, values, floors, ceilings }, { x, slot }, y) {
  let [best, start] = [{ length: 0 }, 0];
  values.forEach((value, index) => {
    if (!value || !values[start] || Math.abs(y(floors[index]) - y(floors[start])) > 2)
      start = index;
    if (value && index - start + 1 > best.length) best = { start, length: index - start + 1 };
  });
  const room = Math.floor((best.length * slot - 16) / LETTER_PX);
  const [top, bottom] = [y(ceilings[best.start]), y(floors[best.start])];
  if (!(room >= 8 && bottom - top >= LEAST_LABELLED_PX)) return null;
  const place = { x: x(best.start) - slot / 2 + 12, y: (top + bottom) / 2 + 4 };
  return h("text.on-band", place, label(room));
}

/** Returns the labels of the marks, by mark. One is left out where a dearer mark's label stands. */
function markLabels(marks, { right, top }, x) {
  const taken = [];
  const labels = new Map();
  for (const mark of marks) {
    const { index, kind, lines } = mark;
    const half = (Math.max(...lines.map((line) => line.length)) * LETTER_PX) / 2;
    const middle = Math.max(half, Math.min(x(index), right - half));
    if (taken.some(([from, to]) => middle + half + 4 > from && middle - half - 4 < to)) continue;
    taken.push([middle - half, middle + half]);
    const text = (line, row) => {
      const y = top - 23 - 13 * (lines.length - 1 - row);
      return h("text", { class: !row && kind, x: middle, y, "text-anchor": "middle" }, line);
    };
    labels.set(mark, lines.map(text));
  }
  return labels;
}

/** Draws the marks in the lane above the plot. Those with a label are the larger. */
function markShapes(marks, edges, x, stackTop) {
  const labels = markLabels(marks, edges, x);
  const shapes = Object.entries(SIGNS).map(([kind, outline]) => {
    const alike = marks.filter((mark) => mark.kind === kind);
    const stem = ({ index }) => `M${x(index)} ${edges.top - 8}V${stackTop(index)}`;
    const sign = (mark) =>
      `M${x(mark.index)} ${edges.top - 7}${outline(labels.has(mark) ? 5.5 : 3)}`;
    return [
      h("path.stem", { class: kind, d: alike.map(stem).join("") }),
      h("path.sign", { class: kind, d: alike.map(sign).join("") }),
    ];
  });
  return [shapes, [...labels.values()]];
}

function chosenShape(middle, slot, { top, bottom }) {
  const width = Math.max(slot, 3);
  return h("rect.chosen", { x: middle - width / 2, y: top, width, height: bottom - top, rx: 1.5 });
}
