// A table that sorts by any column, and shows a long list a page at a time.

import { h } from "./dom.js";
import { whole } from "./format.js";
import { go, here, redraw } from "./place.js";

const MORE = 100;
const lengths = new Map();
const alphabetical = new Intl.Collator(undefined, { numeric: true }).compare;

/**
 * A column has `id`, `title`, `cell(row)` and perhaps `text` (it is no number) and `value(row)`
 * (to sort by; `row[id]` without it). The order is kept in the URL under the table's `id`.
 */
export function table({ id, label, columns, rows, order, most = 25 }) {
  const chosen = here()[id] ?? order ?? "";
  const descending = chosen.startsWith("-");
  const sorter = columns.find((column) => column.id === chosen.replace(/^-/, ""));
  const sorted = sorter
    ? sortedBy(rows, sorter.value ?? ((row) => row[sorter.id]), descending)
    : rows;
  const length = lengths.get(id) ?? most;
  const kind = (column) => (column.text ? "text" : "number");

  const head = (column) => {
    const down = column === sorter ? !descending : !column.text;
    const onclick = () => go({ [id]: (down ? "-" : "") + column.id });
    const state = column === sorter ? (descending ? "descending" : "ascending") : null;
    const button = h("button", { type: "button", title: column.hint, onclick }, column.title);
    return h("th", { scope: "col", class: kind(column), "aria-sort": state }, button);
  };
  const line = (row) =>
    h(
      "tr",
      {},
      columns.map((column) => h("td", { class: kind(column) }, column.cell(row))),
    );
  const showMore = () => {
    lengths.set(id, length + MORE);
    redraw();
  };
  const body = [
    h("thead", {}, h("tr", {}, columns.map(head))),
    h("tbody", {}, sorted.slice(0, length).map(line)),
  ];
  return [
    h("div.scroll", {}, h("table", { "aria-label": label }, body)),
    rows.length > length &&
      h(
        "button.more",
        { type: "button", onclick: showMore },
        `Show more (${whole(length)} of ${whole(rows.length)})`,
      ),
  ];
}

/** A missing figure is no small one: it goes last either way. */
function sortedBy(rows, value, descending) {
  return rows.toSorted((one, other) => {
    const [a, b] = [value(one), value(other)];
    if (a == null || b == null) return (a == null) - (b == null);
    return (descending ? -1 : 1) * (typeof a === "string" ? alphabetical(a, b) : a - b);
  });
}
