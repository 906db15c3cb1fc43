// Draws subscription limits and budgets: in brief for the overview, and each limit with its
// history.

import { historyChart } from "../../charts/history.js";
import { card } from "../../components/cards.js";
import { figure } from "../../components/figures.js";
import { meter } from "../../components/meters.js";
import { clipped } from "../../components/names.js";
import { tipRow } from "../../components/tooltip.js";
import { h } from "../../core/dom.js";
import { duration, moment, money, share, whole } from "../../core/format.js";
import { about } from "../../daemon/heartbeat.js";
import { link } from "../../navigation/place.js";
import { sessionTable } from "../sessions/table.js";

const BUDGET_COLOURS = {
  ok: "cached",
  warning: "uncached",
  spent: "group-misses shade-0",
  unknown: "other",
};
const points = (value) => `${whole(value)}%`;

const limitName = ({ runtime, name, windowMinutes }) =>
  [about.labels.runtimes[runtime] ?? runtime, name, duration(60 * windowMinutes)]
    .filter(Boolean)
    .join(" · ");

/** Describes one amount against its ceiling: a name, a figure, a bar and a line of small print. */
const gauge = (name, value, bar, notes) =>
  h(
    "li.gauge.thick",
    { key: name },
    h("h3", {}, clipped(name)),
    h("b", {}, value),
    bar,
    h(
      "p.note",
      {},
      notes.filter(Boolean).map((note, index) => [index > 0 && " · ", note]),
    ),
  );

function limitGauge(limit) {
  const { current, usedPercent, lastUsedPercent, observedAt, resetsAt, fullAt } = limit;
  const notes = current
    ? [
        fullAt && h("b.warning", {}, `At this rate full by ${moment(fullAt)}`),
        resetsAt && `Resets ${moment(resetsAt)}`,
        `read ${moment(observedAt)}`,
      ]
    : [`It has reset since the last reading: ${points(lastUsedPercent)} on ${moment(observedAt)}`];
  const bar = meter([share(usedPercent, 100), fullAt ? "uncached" : "cached"]);
  return gauge(limitName(limit), figure(limit, "usedPercent", { format: points }), bar, notes);
}

function budgetGauge(budget) {
  const { name, usd, period, scope, state, spentUsd, projectedUsd, until } = budget;
  const amount = (key) => figure(budget, key, { format: money });
  const notes = [
    projectedUsd != null && ["On course for ", amount("projectedUsd")],
    `this ${period} ends ${moment(until)}`,
    ...Object.values(scope),
  ];
  const bar = meter([share(spentUsd, usd), BUDGET_COLOURS[state]]);
  return gauge(`Budget · ${name}`, [amount("spentUsd"), ` of ${money(usd)}`], bar, notes);
}

/**
 * Describes the current limits and the budgets, if there are any. They follow no range or
 * filter.
 */
export function standingCard({ limits, budgets }) {
  const gauges = [
    ...limits.filter((limit) => limit.current).map(limitGauge),
    ...budgets.map(budgetGauge),
  ];
  const head = {
    id: "limits",
    title: "Limits and budgets, as of now",
    actions: link({ view: "now" }, {}, "Their history"),
  };
  return gauges.length > 0 && card(head, h("ul.gauges", {}, gauges));
}

export const budgetsCard = (budgets) =>
  budgets.length > 0 &&
  card({ id: "budgets", title: "Budgets" }, h("ul.gauges", {}, budgets.map(budgetGauge)));

export function limitCard(limit, index, now) {
  const readings = limit.history.map(({ at, usedPercent }) => ({
    at: Date.parse(at),
    percent: usedPercent,
  }));
  const tip = (at) => [
    h("h3", {}, moment(readings[at].at)),
    tipRow("Used", points(readings[at].percent)),
  ];
  const rows = limit.sessions;
  return h(
    "section.card.limit",
    { id: `limit-${index}`, key: limitName(limit) },
    h("ul.gauges", {}, limitGauge(limit)),
    readings.length > 1 &&
      historyChart(`History of ${limitName(limit)}`, {
        readings,
        until: Date.parse(now),
        lifetime: 60_000 * limit.windowMinutes,
        tip,
      }),
    limit.costUsd != null &&
      h(
        "p.note",
        {},
        "This machine's calls in the window: ",
        figure(limit, "costUsd"),
        " at list prices.",
      ),
    rows.length > 0 &&
      sessionTable({ id: `limit-${index}`, rows, figures: ["costUsd"], length: 3 }),
  );
}
