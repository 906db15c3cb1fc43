// Draws the table of a range by project, runtime, model or origin.

import { card } from "../../components/cards.js";
import { figureColumn } from "../../components/figures.js";
import { shareMeter, swatch } from "../../components/meters.js";
import { clipped } from "../../components/names.js";
import { table } from "../../components/table.js";
import { h } from "../../core/dom.js";
import { share } from "../../core/format.js";
import { FILTERS, link } from "../../navigation/place.js";
import { GROUPINGS, MEASURES } from "./measures.js";

export function breakdownCard({ rows, totals }, { by, measure, colourOf }) {
  const name = (row) =>
    by in FILTERS ? link({ [by]: row[by] }, {}, clipped(row[by])) : clipped(row[by]);
  const other = measure === "costUsd" ? "total" : "costUsd";
  const columns = [
    {
      id: by,
      title: GROUPINGS[by],
      text: true,
      cell: (row) => h("span.name", {}, swatch(colourOf(row[by])), name(row)),
    },
    figureColumn(measure, MEASURES[measure].title),
    {
      id: "share",
      title: "Share",
      value: (row) => row[measure],
      cell: (row) => shareMeter(share(row[measure], totals[measure]), colourOf(row[by])),
    },
    figureColumn(other, MEASURES[other].title, { optional: other !== "costUsd" }),
    figureColumn("cacheHitRate", "Cached", { optional: true }),
  ];
  const title = `By ${GROUPINGS[by].toLowerCase()}`;
  const keyOf = (row) => row[by];
  return card(
    { title, id: "breakdown" },
    table({ id: "sort", label: title, columns, rows, keyOf, order: `-${measure}`, length: 8 }),
  );
}
