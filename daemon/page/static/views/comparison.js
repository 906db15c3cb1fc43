// A comparison: its state, its reasons and its deltas. No colour says better or worse.

import { h } from "../dom.js";
import { moment, money, signed, whole } from "../format.js";
import { card, prose } from "../parts.js";
import { badge, figure, lacking } from "../quality.js";
import { status } from "../status.js";
import { table } from "../table.js";
import { swatch } from "../tooltip.js";

const STATES = {
  comparable: ["Comparable", "The controls agree on both sides."],
  descriptive: ["Descriptive", "The deltas are shown, but this is not a controlled comparison."],
  not_comparable: [
    "Not comparable",
    "The two sides measure different things, so there is no delta.",
  ],
};
const LOWER_BOUND = [{ state: "limited", code: "", reason: "A side's figure is a lower bound." }];
const ABSENT = lacking("A side lacks this figure, so it has no delta.");

export function comparisonCards(comparison) {
  const { state, reasons, notes, changedVariable, deltas, ledger } = comparison;
  const [name, meaning] = STATES[state];
  const reason = (each) =>
    h(
      "li",
      {},
      h("code", {}, each.field),
      " ",
      prose(each.reason),
      " ",
      h("span.muted", {}, prose(each.advice)),
    );
  const facts = [
    `Baseline: ${side(comparison.baseline)}`,
    `Candidate: ${side(comparison.candidate)}`,
    ...(changedVariable ? [["Changed variable: ", h("code", {}, changedVariable)]] : []),
  ];
  return [
    card(
      { id: "state", title: h("span.verdict", { class: state }, name), note: meaning },
      comparison.headline && h("p.headline", {}, prose(comparison.headline)),
      h(
        "p.details",
        {},
        facts.map((fact) => h("span", {}, fact)),
      ),
      reasons.length > 0 && h("ul.reasons", {}, reasons.map(reason)),
      notes.length > 0 && h("p.caveat", {}, prose(notes.join(" "))),
    ),
    deltas && measuredCard(deltas),
    ledger && ledgerCard(deltas, ledger),
  ];
}

function side({ snapshotAt, runState }) {
  const what = runState
    ? `one Run (${runState === "unknown" ? "state unknown" : runState})`
    : "a window";
  return `${what}, exported ${moment(snapshotAt)}`;
}

/** A column of one key of the delta that `of` finds in a row. */
function column(id, title, of, key, format) {
  const cell = (row) => {
    const delta = of(row);
    const flags = key !== "delta" ? [] : !delta ? ABSENT : delta.limited ? LOWER_BOUND : [];
    const isCost = key !== "ratio" && /costUsd$/i.test(row.key);
    return figure(delta?.[key], { name: id, format: isCost ? money : format, flags });
  };
  return { id, title, cell, value: (row) => of(row)?.[key] };
}

const sides = (of) => [
  column("baseline", "Baseline", of, "baseline", whole),
  column("candidate", "Candidate", of, "candidate", whole),
];

function measuredCard(deltas) {
  const of = (row) => deltas[row.key];
  const columns = [
    { id: "name", title: "Figure", text: true, cell: (row) => row.name },
    column("delta", "Delta", of, "delta", signed),
    column("ratio", "Ratio", of, "ratio", (ratio) => ratio.toFixed(3)),
    ...sides(of),
  ];
  const rows = Object.entries(status.labels.deltas)
    .filter(([key]) => key !== "controllableMaterialized") // an estimate, shown with the ledger
    .map(([key, name]) => ({ key, name }));
  return card(
    { id: "measured", title: "Measured", note: "Candidate less baseline." },
    table({ id: "sort", label: "Measured", columns, rows }),
  );
}

function ledgerCard({ controllableMaterialized: yours }, { state, estimator, blocks, toolOutput }) {
  const rows = [...blocks, ...toolOutput];
  const name = (row) => row.name ?? row.id;
  const change = (row) => {
    const word = status.labels.rowChanges[row.change];
    return [
      word && h("span.tag", {}, word),
      row.outsideVariable && h("span.flag.worded.limited", {}, "outside the variable"),
    ];
  };
  const columns = [
    {
      id: "id",
      title: "Block or tool",
      text: true,
      value: name,
      cell: (row) =>
        h("span.name", {}, swatch(row.class), h("code", { title: name(row) }, name(row))),
    },
    column("delta", "Delta", (row) => row.materialized, "delta", signed),
    column("exposure", "Exposure delta", (row) => row.exposure, "delta", signed),
    ...sides((row) => row.materialized),
    { id: "change", title: "Change", text: true, cell: change },
  ];
  const flags =
    state === "complete" ? [] : [{ state, code: "", reason: "The notes above say why." }];
  const note =
    estimator &&
    `Estimates (${estimator.name}, version ${estimator.version}), never added to measured tokens.`;
  const total = yours && [
    `Your blocks together: ${whole(yours.baseline)} to ${whole(yours.candidate)}, a delta of `,
    figure(yours.delta, {
      name: "controllableMaterialized",
      format: signed,
      flags: yours.limited ? LOWER_BOUND : [],
    }),
  ];
  return card(
    { id: "ledger", title: ["Ledger", badge(flags)], note },
    rows.length
      ? table({ id: "blockSort", label: "Ledger", columns, rows })
      : h("p.muted", {}, "No row has a delta."),
    total && h("p.note.after", {}, total),
  );
}
