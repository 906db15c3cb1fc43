// Plots calls against input per call. The axes are logarithmic, so equal input is a diagonal.

import { h } from "../core/dom.js";
import { tick } from "../core/format.js";
import { gridLine } from "./axes.js";
import { chart } from "./chart.js";
import { OTHER } from "./colours.js";

const MARGIN = { left: 46, right: 6, top: 22, bottom: 40 };
const REACH = 28;

/**
 * Describes the chart. `points` have `calls`, `size` and `colour`; `many` and `large` divide
 * it.
 */
export function scatter(title, { points, many, large, tip, open }) {
  const across = bounds(
    points.map((point) => point.calls),
    many,
  );
  const up = bounds(
    points.map((point) => point.size),
    large,
  );

  function plot({ left, right, top, bottom }) {
    const x = scale(across, left, right);
    const y = scale(up, bottom, top);
    const anchor = (index) => [x(points[index].calls), y(points[index].size)];
    const distancesTo = (atX, atY) =>
      points.map((point) => Math.hypot(x(point.calls) - atX, y(point.size) - atY));
    const radius = points.length > 150 || right < 500 ? 4 : 5.5;
    const dot = ({ colour, calls, size }) =>
      h("circle.dot", { class: colour, cx: x(calls), cy: y(size), r: radius });
    const corner = (text, atX, atY, side) =>
      h("text.corner", { x: atX, y: atY, "text-anchor": side }, text);
    const diagonal = (input) => {
      const [from, to] = [Math.max(across[0], input / up[1]), Math.min(across[1], input / up[0])];
      if (x(to) - x(from) < 130 || y(input / to) - y(input / from) < (bottom - top) / 2)
        return null;
      const [x1, y1, x2, y2] = [x(from), y(input / from), x(to), y(input / to)];
      const turn = `translate(${x1} ${y1}) rotate(${(Math.atan2(y2 - y1, x2 - x1) * 180) / Math.PI})`;
      const along = (part) => [x1 + part * (x2 - x1), y1 + part * (y2 - y1)];
      const room = (part) => Math.min(...distancesTo(...along(part)));
      const clearest = [0.5, 0.4, 0.6, 0.3, 0.7, 0.8].reduce((a, b) =>
        room(b) > room(a) && room(a) < 40 ? b : a,
      );
      return [
        h("path.diagonal", { d: `M${x1} ${y1}L${x2} ${y2}` }),
        h(
          "text.faint",
          {
            transform: turn,
            x: Math.hypot(x2 - x1, y2 - y1) * clearest,
            y: -4,
            "text-anchor": "middle",
          },
          `${tick(input)} input`,
        ),
      ];
    };
    return {
      shapes: [
        h("rect.zone", { x: x(many), y: top, width: right - x(many), height: bottom - top }),
        h("rect.zone", { x: left, y: top, width: right - left, height: y(large) - top }),
        ticks(up, (bottom - top) / 26).map((value) => gridLine(left, right, y(value), tick(value))),
        h("path.axis", { d: `M${left} ${bottom + 0.5}H${right}` }),
        ticks(across, (right - left) / 44).map((value) =>
          h("text", { x: x(value), y: bottom + 17, "text-anchor": "middle" }, tick(value)),
        ),
        Array.from({ length: 10 }, (_, power) => diagonal(10 ** (power + 3))),
        corner("Large calls", left + 10, top + 18, "start"),
        corner("Many and large", right - 10, top + 18, "end"),
        corner("Many calls", right - 10, bottom - 10, "end"),
        h("text", { x: 0, y: 11 }, "Input per call"),
        h("text", { x: right, y: bottom + 37, "text-anchor": "end" }, "Calls"),
        points.toSorted((a, b) => (b.colour === OTHER) - (a.colour === OTHER)).map(dot),
      ],
      anchor,
      nearest(atX, atY) {
        const distances = distancesTo(atX, atY);
        const least = Math.min(...distances);
        return least < REACH ? distances.indexOf(least) : null;
      },
      highlight: (index) =>
        h("circle.ring", { cx: anchor(index)[0], cy: anchor(index)[1], r: radius + 4 }),
    };
  }
  return chart("scatter", title, { count: points.length, margin: MARGIN, plot, tip, open });
}

/**
 * Returns an axis's ends, with room for every value and for a corner on each side of the
 * divide.
 */
const bounds = (values, divide) => [
  Math.min(...values, divide / 3) / 1.3,
  Math.max(...values, divide * 3) * 1.3,
];

const scale =
  ([low, high], from, to) =>
  (value) =>
    from + ((to - from) * Math.log(value / low)) / Math.log(high / low);

function ticks([low, high], room) {
  const at = (factors) =>
    Array.from({ length: 12 }, (_, power) => factors.map((factor) => factor * 10 ** power))
      .flat()
      .filter((value) => value >= low && value <= high);
  return at([1, 2, 5]).length <= room ? at([1, 2, 5]) : at([1]);
}
