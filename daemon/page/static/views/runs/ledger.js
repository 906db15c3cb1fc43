// Draws the blocks of context that a Run's calls carried. Their ids can be declared as changed.

import { card, caveat } from "../../components/cards.js";
import { badge, figure, flagsOn, lacking } from "../../components/figures.js";
import { shareMeter } from "../../components/meters.js";
import { clipped } from "../../components/names.js";
import { table } from "../../components/table.js";
import { h } from "../../core/dom.js";
import { capitalized, share } from "../../core/format.js";
import { about } from "../../daemon/heartbeat.js";

const ORDER = ["controllable", "required_payload", "runtime"];
const UNKNOWN = lacking("It is not known which calls carried this.");

export function ledgerCard({ ledger, dataQuality }) {
  const estimate = (id, title, hint, optional) => ({
    id,
    title,
    hint,
    optional,
    cell: (row) =>
      figure({ ...row, limited: ledger.limited }, id, { flags: row[id] == null ? UNKNOWN : [] }),
  });
  const columns = [
    { id: "id", title: "Block", text: true, cell: (row) => h("code.name", {}, clipped(row.id)) },
    estimate("size", "Size"),
    estimate("calls", "Calls", "The calls that carried it", true),
    estimate("exposure", "Over all calls", "Its size times the calls that carried it"),
    {
      id: "share",
      title: "Of input",
      optional: true,
      value: (row) => row.exposure,
      cell: (row) => shareMeter(share(row.exposure, row.input), "series-0"),
    },
    {
      id: "class",
      title: "Whose",
      text: true,
      optional: true,
      value: (row) => ORDER.indexOf(row.class),
      cell: (row) =>
        h(
          "span.tag",
          { class: row.class === "controllable" && "yours" },
          capitalized(about.labels.blockClasses[row.class]),
        ),
    },
  ];
  const head = {
    id: "ledger",
    title: [
      "Blocks of context",
      badge(flagsOn(dataQuality, "ledger", "compiled", "controllableExposure")),
    ],
    note: "As exports and comparisons name them. Sizes are tokens, estimated from the text's length.",
  };
  // Sizes from different estimators are never added, so a block can have a row for each.
  const rows = [ledger, ...ledger.others].flatMap(({ blocks, input }, estimator) =>
    blocks.map((block) => ({ ...block, input, estimator })),
  );
  return (
    rows.length > 0 &&
    card(
      head,
      table({
        id: "blocks",
        label: "Blocks of context",
        columns,
        rows,
        keyOf: (row) => `${row.estimator} ${row.class} ${row.id}`,
        order: "class",
        length: 10,
      }),
      ledger.truncated && caveat("There are too many blocks, so only the largest are listed."),
    )
  );
}
