// The block ledger: what rode along in the calls. Every size in it is an estimate.

import { h } from "../dom.js";
import { capitalized, compact, percent, share } from "../format.js";
import { card, caveat, legend, meter } from "../parts.js";
import { about, badge, figure, lacking, markOf } from "../quality.js";
import { status } from "../status.js";
import { table } from "../table.js";
import { swatch } from "../tooltip.js";

const ORDER = ["controllable", "required_payload", "runtime", "conversation"];
const classLabel = (kind) => capitalized(status.labels.blockClasses[kind]);

export function ledgerCards(ledger, flags) {
  const { blocks, toolOutput, input, unexplained, estimator } = ledger;
  const doubts = about(flags, "ledger", "compiled", "controllableExposure");
  const unknown = lacking("It is not known which calls carried this.");
  const estimate = (id, title, hint) => ({
    id,
    title,
    hint,
    cell: (row) =>
      figure(row[id], { name: id, mark: markOf(id, ledger), flags: row[id] == null ? unknown : [] }),
  });
  const ofInput = (rows, largest = Math.max(...rows.map((row) => row.exposure))) => ({
    id: "share",
    title: "Of input",
    value: (row) => row.exposure,
    cell: (row) =>
      h(
        "span.metered",
        {},
        meter([share(row.exposure, largest), row.class ?? "conversation"]),
        figure(share(row.exposure, input), { format: percent }),
      ),
  });
  const exposure = estimate("exposure", "Exposure", "Its size times the calls that carried it");
  const materialized = estimate(
    "materialized",
    "Loaded",
    "Its size, added up over each time that it was loaded into context",
  );
  const named = (id, title) => ({
    id,
    title,
    text: true,
    cell: (row) =>
      h(
        "span.name",
        {},
        swatch(row.class ?? "conversation"),
        h("code", { title: row[id] }, row[id]),
      ),
  });
  const whose = {
    id: "class",
    title: "Whose",
    text: true,
    value: (row) => ORDER.indexOf(row.class),
    cell: (row) =>
      h("span.tag", { class: row.class === "controllable" && "yours" }, classLabel(row.class)),
  };
  const blockColumns = [
    named("id", "Block"),
    exposure,
    ofInput(blocks),
    estimate("size", "Size"),
    estimate("calls", "Calls"),
    materialized,
    whose,
  ];

  const note = `Estimates (${estimator.name}, version ${estimator.version}), never added to measured tokens. Exposure is size times calls.`;
  return [
    card(
      { id: "ledger", title: ["Ledger", badge(doubts)], note },
      makeup(ledger),
      blocks.length
        ? table({
            id: "blockSort",
            label: "Ledger",
            columns: blockColumns,
            rows: blocks,
            order: "class",
          })
        : h("p.muted", {}, "No context block is known for these calls."),
      ledger.truncated && caveat("The ledger is truncated: it lists only its largest rows."),
      unexplained != null && h("p.note.after", {}, remainder(input, unexplained)),
    ),
    toolOutput.length > 0 &&
      card(
        {
          id: "tools",
          title: "Tool output",
          note: "What tools returned stays in the conversation, and later calls carry it. Estimates.",
        },
        table({
          id: "toolSort",
          label: "Tool output",
          columns: [named("tool", "Tool"), exposure, ofInput(toolOutput), materialized],
          rows: toolOutput,
          order: "-exposure",
          most: 8,
        }),
      ),
  ];
}

/** The measured input as the estimates divide it. Only a whole ledger that fits can be drawn so. */
function makeup({ blocks, toolOutput, input, unexplained, truncated }) {
  if (truncated || !(unexplained > 0)) return null;
  const byClass = Map.groupBy([...blocks, ...toolOutput], (row) => row.class ?? "conversation");
  const exposure = (kind) => byClass.get(kind)?.reduce((sum, row) => sum + row.exposure, 0);
  const parts = [
    ...ORDER.map((kind) => [classLabel(kind), kind, exposure(kind)]),
    ["Unexplained", "unexplained", unexplained],
  ]
    .filter(([, , size]) => size > 0)
    .map(([name, colour, size]) => ({
      name: `${name} ${percent(size / input)}`,
      colour,
      part: size / input,
    }));
  return h(
    "div.thick.makeup",
    {},
    meter(...parts.map((each) => [each.part, each.colour])),
    legend(parts),
  );
}

function remainder(input, unexplained) {
  return unexplained < 0
    ? `The estimates exceed the ${compact(input)} of measured input by ${compact(-unexplained)}.`
    : `Blocks and tool output leave ${compact(unexplained)} of the ${compact(input)} of measured input unexplained.`;
}
