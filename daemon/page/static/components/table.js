// Draws a table that sorts by any column, and shows a long list a part at a time.

import { h } from "../core/dom.js";
import { reload } from "../core/events.js";
import { whole } from "../core/format.js";
import { go, here, memory } from "../navigation/place.js";
import { button } from "./controls.js";
import { steady } from "./steady.js";

const MORE = 100;
const alphabetical = new Intl.Collator(undefined, { numeric: true }).compare;

/** Returns the column that a table is sorted by, and which way. The URL has it under `id`. */
export function orderOf(id, fallback = "") {
  const chosen = here()[id] ?? fallback;
  return { sort: chosen.replace(/^-/, ""), descending: chosen.startsWith("-") };
}

/** Returns how many rows a table shows, which "Show more" raises. */
export const lengthOf = (id, atFirst) => memory()[`${id} length`] ?? atFirst;

/**
 * Describes a table.
 *
 * A column has `id`, `title` and `cell(row)`. It may have `text` (it is no number), `optional`
 * (narrow screens leave it out), `hint`, and `value(row)` to sort by in place of `row[id]`.
 * The first column takes the width that the others leave.
 *
 * `order` is the default order, such as "-costUsd"; without it the table does not sort. `total`
 * says that the daemon has sorted and cut the rows, of which there are that many in all.
 */
export function table({ id, label, columns, rows, keyOf, order, total, length = 25, nested }) {
  const { sort, descending } = orderOf(id, order);
  const sorter = order && columns.find((column) => column.id === sort);
  const sorted = sorter && total == null ? sortedBy(rows, sorter, descending) : rows;
  const body = steady(id, sorted, keyOf, { nested });
  const shown = body.rows.slice(0, lengthOf(id, length));

  const head = (column) => {
    const down = column === sorter ? !descending : !column.text || column.latestFirst;
    const onclick = () => go({ [id]: (down ? "-" : "") + column.id }, { replace: true });
    const state = column === sorter ? (descending ? "descending" : "ascending") : null;
    const title = order && !column.unsorted ? button({ onclick }, column.title) : column.title;
    const props = { scope: "col", class: classOf(column), title: column.hint, "aria-sort": state };
    return h("th", props, title);
  };
  const line = (row) =>
    h(
      "tr",
      { key: keyOf(row), class: row.rowClass },
      columns.map((column) => h("td", { class: classOf(column) }, column.cell(row))),
    );
  return [
    h(
      "div.scroll",
      {},
      h(
        "table",
        { "aria-label": label },
        h("thead", {}, h("tr", {}, columns.map(head))),
        h("tbody", body.props, shown.map(line)),
      ),
    ),
    showMore(id, shown.length, total ?? rows.length),
  ];
}

const classOf = ({ text, optional }) => `${text ? "text" : "number"} ${optional ? "optional" : ""}`;

/** Describes the button that lengthens a list. It stays at the end, so that it keeps the focus. */
export function showMore(id, shown, all) {
  const onclick = () => {
    memory()[`${id} length`] = shown + MORE;
    reload();
  };
  if (shown < all) {
    return button({ class: "more", onclick }, `Show more (${whole(shown)} of ${whole(all)})`);
  }
  const wasLengthened = lengthOf(id, 0) > 0;
  return (
    wasLengthened && button({ class: "more", "aria-disabled": true }, `All ${whole(all)} are shown`)
  );
}

/** Sorts rows by a column. A missing figure is no small one: it goes last either way. */
function sortedBy(rows, { id, value = (row) => row[id] }, descending) {
  return rows.toSorted((one, other) => {
    const [a, b] = [value(one), value(other)];
    if (a == null || b == null) return (a == null) - (b == null);
    return (descending ? -1 : 1) * (typeof a === "string" ? alphabetical(a, b) : a - b);
  });
}
