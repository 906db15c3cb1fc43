// Draws the past readings of a percentage, as steps over time.

import { h } from "../core/dom.js";
import { clock, day } from "../core/format.js";
import { valueScale } from "./axes.js";
import { chart } from "./chart.js";

const MARGIN = { left: 46, right: 8, top: 6, bottom: 24 };
const DAY = 86_400_000;

/**
 * Describes the chart, from the first reading to `until`. A reading has `at` and `percent`. It says
 * nothing of a time more than `lifetime` later, so the line has a gap there.
 */
export function historyChart(title, { readings, until, lifetime, tip }) {
  const since = Math.min(readings[0].at, until - 60_000);

  function plot(edges) {
    const { left, right, bottom } = edges;
    const percents = readings.map(({ percent }) => percent);
    const { y, grid } = valueScale(edges, [100, ...percents], { tick: (value) => `${value}%` });
    const x = (at) => left + ((right - left) * (at - since)) / (until - since);
    const anchor = (index) => [x(readings[index].at), y(percents[index])];
    const steps = readings.map(({ at, percent }, index) => {
      const isJoined = at - readings[index - 1]?.at <= lifetime;
      return `${isJoined ? `H${x(at)}` : `${index ? `V${bottom}` : ""}M${x(at)} ${bottom}`}V${y(percent)}`;
    });
    const label = (part, side) => {
      const at = since + part * (until - since);
      const text = until - since > 3 * DAY ? day(at) : `${day(at)} ${clock(at)}`;
      return h("text", { x: x(at), y: bottom + 18, "text-anchor": side }, text);
    };
    const dot = (index, kind, r) =>
      h(`circle.${kind}`, { cx: anchor(index)[0], cy: anchor(index)[1], r });
    return {
      shapes: [
        grid,
        h("path.readings", { d: `${steps.join("")}V${bottom}` }),
        dot(readings.length - 1, "dot.cached", 4),
        [label(0, "start"), label(0.5, "middle"), label(1, "end")],
      ],
      anchor,
      nearest(atX) {
        const distances = readings.map(({ at }) => Math.abs(x(at) - atX));
        return distances.indexOf(Math.min(...distances));
      },
      highlight: (index) => dot(index, "ring", 5),
    };
  }
  return chart("history", title, { count: readings.length, margin: MARGIN, plot, tip });
}
