// Draws where the money went: groups, which open into parts, which open into sessions.

import { groupColour } from "../../charts/colours.js";
import { card } from "../../components/cards.js";
import { button } from "../../components/controls.js";
import { figure } from "../../components/figures.js";
import { shareMeter, swatch } from "../../components/meters.js";
import { clipped, sentence } from "../../components/names.js";
import { table } from "../../components/table.js";
import { h } from "../../core/dom.js";
import { reload } from "../../core/events.js";
import { share, whole } from "../../core/format.js";
import { link, memory } from "../../navigation/place.js";
import { sessionFacts, sessionLink } from "../sessions/table.js";

const PARTS_AT_FIRST = 4;
const SESSIONS_AT_FIRST = 5;
const NOTE = "Each call pays again for all that is in its context.";

/** Returns how many children a row shows, by its key, for the rows that the user has set. */
export const openRows = () => (memory().openRows ??= new Map());
export const keyOfPart = (part) => `${part.id} ${part.label}`;

/** Returns the figure that parts are ranked by. They have no measure but cost and input. */
const rankedBy = (measure, totals) =>
  measure === "costUsd" && totals.costUsd ? "costUsd" : "input";
const ranked = (rows, by) =>
  rows.toSorted((a, b) => b[by] - a[by]).filter((row) => by === "costUsd" || row.input);

/** Describes the groups alone, each with the names of its largest parts. */
export function groupsCard(explained, measure) {
  const by = rankedBy(measure, explained.totals);
  const row = (group) => {
    const largest = ranked(
      explained.parts.filter((part) => part.group === group.id),
      by,
    );
    const name = h(
      "span.stacked",
      {},
      h("b", {}, group.label),
      h(
        "span.note",
        {},
        sentence(
          largest
            .slice(0, 3)
            .map((part) => part.label)
            .join("; "),
        ),
      ),
    );
    return {
      key: group.id,
      group: group.id,
      figures: group,
      name: [swatch(groupColour(group.id)), name],
    };
  };
  const head = {
    id: "parts",
    title: titleFor(by),
    actions: link({ view: "causes" }, {}, "All parts"),
  };
  return card(
    head,
    partTable(ranked(explained.groups, by).map(row), by, explained.totals, { brief: true }),
  );
}

/** Describes the tree. With `carriers`, the sessions of open parts by key, parts open too. */
export function partsCard(explained, { measure = "costUsd", carriers, actions } = {}) {
  const by = rankedBy(measure, explained.totals);
  const missCounts = new Map(explained.misses.map(({ cause, count }) => [`miss.${cause}`, count]));

  const partRows = (part) => {
    const [key, { group }] = [keyOfPart(part), part];
    const times =
      missCounts.has(part.id) && h("span.note", {}, `${whole(missCounts.get(part.id))}×`);
    const label = [clipped(part.label), times];
    const name = carriers ? opener(key, openRows().get(key), SESSIONS_AT_FIRST, label) : label;
    const own = { key, group, figures: part, name, rowClass: "level-1" };
    const carried = openRows().get(key) && carriers?.get(key);
    return carried ? [own, ...carrierRows(key, group, carried)] : [own];
  };
  const groupRows = (group, rank) => {
    // The full tree starts with every group open, and the brief one with its largest.
    const length = openRows().get(group.id) ?? (carriers || !rank ? PARTS_AT_FIRST : 0);
    const name = opener(
      group.id,
      length,
      PARTS_AT_FIRST,
      swatch(groupColour(group.id)),
      h("b", {}, group.label),
    );
    const parts = ranked(
      explained.parts.filter((part) => part.group === group.id),
      by,
    );
    const shown = parts.slice(0, length);
    return [
      { key: group.id, group: group.id, figures: group, name },
      ...shown.flatMap(partRows),
      ...(shown.length ? moreRow(group.id, shown.length, parts.length, "level-1") : []),
    ];
  };
  const rows = ranked(explained.groups, by).flatMap(groupRows);
  return card(
    { id: "parts", title: titleFor(by), note: NOTE, actions },
    partTable(rows, by, explained.totals, { brief: !carriers }),
  );
}

const titleFor = (by) => (by === "costUsd" ? "Where it went" : "Where the input went");

function opener(key, shown, length, ...label) {
  const onclick = () => {
    openRows().set(key, shown ? 0 : length);
    reload();
  };
  return button({ class: "opener", "aria-expanded": shown > 0, onclick }, label);
}

function carrierRows(partKey, group, { rows, count }) {
  const rowClass = "level-2";
  if (!count)
    return [
      { key: `${partKey} none`, rowClass, name: h("span.note", {}, "No session's log shows it.") },
    ];
  const row = (carried) => ({
    key: `${partKey} ${carried.session.id}`,
    group,
    rowClass,
    figures: carried,
    name: h("span.stacked", {}, sessionLink(carried.session), sessionFacts(carried.session)),
  });
  return [...rows.map(row), ...moreRow(partKey, rows.length, count, rowClass)];
}

function moreRow(key, shown, all, rowClass) {
  const onclick = () => {
    openRows().set(key, shown + 25);
    reload();
  };
  const name = button({ class: "more", onclick }, `Show more (${whole(shown)} of ${whole(all)})`);
  return shown < all ? [{ key: `${key} more`, rowClass, name }] : [];
}

function partTable(rows, by, totals, { brief }) {
  const TITLES = { costUsd: "Cost", input: "Input" };
  // Output and misses cost money, and have no input of their own.
  const column = (id, optional) => ({
    id,
    title: TITLES[id],
    optional,
    hint: id === "input" ? "Its tokens, counted once for each call that carried them" : null,
    cell: ({ figures }) => figures && (id !== "input" || figures.input > 0) && figure(figures, id),
  });
  const columns = [
    { id: "name", title: "Cause", text: true, cell: (row) => h("span.name", {}, row.name) },
    column(by),
    {
      id: "share",
      title: "Share",
      cell: ({ figures, group }) =>
        figures && shareMeter(share(figures[by], totals[by]), groupColour(group)),
    },
    !brief && column(by === "input" ? "costUsd" : "input", true),
  ].filter(Boolean);
  const keyOf = (row) => row.key;
  return table({
    id: "parts",
    label: titleFor(by),
    columns,
    rows,
    keyOf,
    length: Infinity,
    nested: true,
  });
}
