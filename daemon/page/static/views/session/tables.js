// Draws the lists under a session's chart. A row's link shows its call or conversation there.

import { card } from "../../components/cards.js";
import { figureColumn } from "../../components/figures.js";
import { clipped, sentence } from "../../components/names.js";
import { table } from "../../components/table.js";
import { h } from "../../core/dom.js";
import { moment, whole } from "../../core/format.js";
import { link } from "../../navigation/place.js";
import { causeOf } from "./call.js";
import { MAIN, WHOLE, adjust, conversationsOf, placeOfCall } from "./conversations.js";

const ROWS = 6;

/** Describes a row's first cell: a link into the chart, and a line of small print. */
function chartLink(changes, name, note) {
  const onclick = () => {
    adjust(changes);
    document.querySelector("#calls token-chart").focus({ preventScroll: true });
    document.getElementById("calls").scrollIntoView({ block: "nearest" });
  };
  return h(
    "span.name.stacked",
    {},
    link(changes, { onclick }, name),
    h("span.note", {}, sentence(note)),
  );
}

const whereIs = ({ of, call }) => `call ${whole(call)}${of === MAIN ? "" : ` of sub-agent ${of}`}`;

function listCard(head, columns, rows, keyOf) {
  const options = { id: head.id, label: head.title, order: "-costUsd", length: ROWS };
  return rows.length > 0 && card(head, table({ ...options, columns, rows, keyOf }));
}

export function additionsCard(explained) {
  const cell = (added) => {
    const place = placeOfCall(conversationsOf(explained), added);
    return chartLink(
      place,
      clipped(added.name || added.label),
      [added.name && added.label, whereIs(place)].filter(Boolean).join(" · "),
    );
  };
  const columns = [
    { id: "name", title: "Item", text: true, cell },
    figureColumn("costUsd", "Cost"),
    figureColumn("tokens", "Tokens"),
    figureColumn("calls", "Calls", { optional: true, hint: "The calls that carried it" }),
  ];
  const head = {
    id: "additions",
    title: "Dearest additions",
    note: "What one item cost, over all the calls that carried it.",
  };
  const seen = new Map();
  const rows = explained.additions.map((added) => {
    const key = [added.subagent, added.at, added.part, added.tokens].join(" ");
    seen.set(key, (seen.get(key) ?? 0) + 1);
    return { ...added, key: `${key} ${seen.get(key)}` };
  });
  return listCard(head, columns, rows, (row) => row.key);
}

export function missesCard(explained) {
  const rows = conversationsOf(explained).flatMap(({ id, subagent, calls }) =>
    subagent === undefined // all calls together
      ? []
      : calls.flatMap(({ at, miss }, index) =>
          miss ? [{ ...miss, at, place: { of: id, call: index + 1, ...WHOLE } }] : [],
        ),
  );
  const cell = (row) =>
    chartLink(row.place, sentence(causeOf(row)), `${moment(row.at)} · ${whereIs(row.place)}`);
  const columns = [
    { id: "at", title: "When and why", text: true, cell },
    figureColumn("costUsd", "Extra cost"),
    figureColumn("tokens", "Sent again", { optional: true }),
  ];
  const head = {
    id: "misses",
    title: `Cache misses (${whole(rows.length)})`,
    note: "What each cost beyond the cached price.",
  };
  return listCard(head, columns, rows, (row) => whereIs(row.place));
}

export function subagentsCard(explained) {
  const cell = (subagent) => {
    const { id, name = "Sub-agent" } =
      conversationsOf(explained).find((found) => found.subagent === subagent.id) ?? {};
    const note = [subagent.title && name, subagent.type, ...subagent.models]
      .filter(Boolean)
      .join(" · ");
    return chartLink({ of: id, call: null, ...WHOLE }, sentence(subagent.title || name), note);
  };
  const columns = [
    { id: "title", title: "Task", text: true, cell },
    figureColumn("costUsd", "Cost"),
    figureColumn("input", "Input", { optional: true }),
    figureColumn("calls", "Calls"),
  ];
  const head = {
    id: "subagents",
    title: `Sub-agents (${whole(explained.subagents.length)})`,
    note: "They are part of the totals above.",
  };
  return listCard(head, columns, explained.subagents, (row) => row.id);
}
