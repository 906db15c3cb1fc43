// Draws a comparison: its summary, a chart, its deltas and its reasons. No colour is a verdict.

import { card, columns, nothing, prose } from "../../components/cards.js";
import { badge, figure, lacking } from "../../components/figures.js";
import { meter } from "../../components/meters.js";
import { clipped } from "../../components/names.js";
import { table } from "../../components/table.js";
import { h } from "../../core/dom.js";
import { compact, money, share, signed, whole } from "../../core/format.js";
import { about } from "../../daemon/heartbeat.js";
import { SIDES } from "./sides.js";

const STATES = {
  comparable: ["Comparable", "The controls agree on both sides."],
  descriptive: [
    "Descriptive",
    "The differences are shown, but this is not a controlled comparison.",
  ],
  not_comparable: ["Not comparable", "The two sides measure different things."],
};
const CHARTED = ["totalCostUsd", "totalObservedInput", "invocations", "output"];
const LOWER_BOUND = [{ state: "limited", code: "", reason: "A side's figure is a lower bound." }];
const APPROXIMATE = [
  { state: "limited", code: "", reason: "A side's cost may be off either way." },
];
const ABSENT = lacking("A side lacks this figure, so it has no difference.");

const isCost = (key) => /costUsd$/i.test(key);
const flagsOf = (delta) =>
  !delta ? ABSENT : delta.approximate ? APPROXIMATE : delta.limited ? LOWER_BOUND : [];

/**
 * Returns the format for a delta's dollars. It has the decimals to show the change, as in
 * `compare`.
 */
function dollarsOf({ baseline, candidate, delta }) {
  if (Math.abs(delta) >= 0.1 || Math.max(baseline, candidate) >= 10) return money;
  return (value) => `${value < 0 ? "-" : ""}$${Math.abs(value).toFixed(4)}`;
}

export function comparisonCards(comparison) {
  const { deltas, ledger, baseline } = comparison;
  const labels = baseline.scope === "session" ? about.labels.sessionDeltas : about.labels.deltas;
  return [
    summaryCard(comparison),
    deltas && columns(chartCard(deltas, labels), measuredCard(deltas, labels)),
    ledger && ledgerCard(ledger),
  ];
}

function summaryCard({ state, headline, reasons, notes, changedVariable }) {
  const [name, meaning] = STATES[state];
  const reason = ({ reason: why, advice }) =>
    h("li", {}, prose(why), " ", h("span.muted", {}, prose(advice)));
  return card(
    { id: "state", title: h("span.verdict", { class: state }, name), note: meaning },
    h("p.headline", {}, headline),
    changedVariable && h("p", {}, "Changed variable: ", h("code", {}, changedVariable)),
    h(
      "ul.reasons",
      {},
      reasons.map(reason),
      notes.map((note) => h("li.muted", {}, prose(note))),
    ),
  );
}

function chartCard(deltas, labels) {
  const pair = (key) => {
    const delta = deltas[key];
    const longest = Math.max(delta.baseline, delta.candidate);
    const bar = (side) => [
      h("span.note", {}, SIDES[side].title),
      meter([share(delta[side], longest), side]),
      figure({ [side]: delta[side] }, side, { format: isCost(key) ? dollarsOf(delta) : compact }),
    ];
    return h(
      "div.pair.thick",
      {},
      h("h3", {}, labels[key], badge(flagsOf(delta))),
      Object.keys(SIDES).map(bar),
    );
  };
  const keys = CHARTED.filter((key) => deltas[key]);
  return keys.length > 0 && card({ id: "chart", title: "Side by side" }, keys.map(pair));
}

/** Returns a column for one key of the delta that a row holds under `holder`. */
function column(title, holder, key, optional) {
  const cell = (row) => {
    const delta = row[holder];
    const isChange = key === "delta";
    const format = !isCost(row.key ?? "")
      ? isChange
        ? signed
        : whole
      : (value) => (isChange && value > 0 ? "+" : "") + dollarsOf(delta)(value);
    const name = holder === "exposure" ? holder : key;
    return figure({ [name]: delta?.[key] }, name, {
      format,
      flags: isChange ? flagsOf(delta) : [],
    });
  };
  return { id: `${holder}-${key}`, title, optional, cell };
}

const sideColumns = (holder) =>
  Object.entries(SIDES).map(([side, { title }]) => column(title, holder, side, true));

function measuredCard(deltas, labels) {
  const rows = Object.entries(labels)
    .filter(([key]) => key !== "controllableMaterialized") // an estimate
    .map(([key, name]) => ({ key, name, measured: deltas[key] }));
  const columns = [
    { id: "name", title: "Figure", text: true, cell: (row) => clipped(row.name) },
    ...sideColumns("measured"),
    column("Difference", "measured", "delta"),
  ];
  const head = {
    id: "measured",
    title: "Measured",
    note: "A difference is the candidate less the baseline.",
  };
  return card(
    head,
    table({ id: "measured", label: "Measured", columns, rows, keyOf: (row) => row.key }),
  );
}

function ledgerCard({ state, blocks, toolOutput }) {
  const rows = [...blocks, ...toolOutput];
  const change = ({ change: kind, outsideVariable }) => [
    about.labels.rowChanges[kind] && h("span.tag", {}, about.labels.rowChanges[kind]),
    outsideVariable && h("span.tag.limited", {}, "outside the variable"),
  ];
  const columns = [
    {
      id: "id",
      title: "Block or tool",
      text: true,
      cell: (row) => h("code.name", {}, clipped(row.name ?? row.id)),
    },
    ...sideColumns("materialized"),
    column("Difference", "materialized", "delta"),
    column("Over all calls", "exposure", "delta", true),
    { id: "change", title: "Change", text: true, optional: true, cell: change },
  ];
  const flags =
    state === "complete" ? [] : [{ state, code: "", reason: "The notes above say why." }];
  const note =
    "Sizes are tokens, estimated from the text's length. They are never added to measured tokens.";
  const keyOf = (row) => `${row.class} ${row.id}`;
  return card(
    { id: "ledger", title: ["What the context held", badge(flags)], note },
    rows.length
      ? table({ id: "blocks", label: "What the context held", columns, rows, keyOf, length: 10 })
      : nothing("No block has a difference."),
  );
}
