// Shows a range's sessions, to search and sort. The daemon sorts and cuts the list.

import { card, notice, sameAs } from "../../components/cards.js";
import { choices } from "../../components/controls.js";
import { figure, qualityCard } from "../../components/figures.js";
import { lengthOf, orderOf } from "../../components/table.js";
import { counted } from "../../core/format.js";
import { report } from "../../daemon/api.js";
import { go } from "../../navigation/place.js";
import { selectionOf } from "../../navigation/ranges.js";
import { emptyNotice } from "../../shell/notices.js";
import { loadFilterNames, rangeToolbar } from "../../shell/toolbar.js";
import { searchBox, searchText } from "./search.js";
import { sessionTable } from "./table.js";

export const title = "Sessions";
export const tab = "sessions";

const ORDERS = { "-costUsd": "Dearest", "-lastCallAt": "Latest" };
const TABLE = {
  id: "sort",
  order: "-costUsd",
  length: 50,
  wide: true,
  figures: ["costUsd", "input", "calls"],
};

export const toolbar = (place) => [rangeToolbar(place), searchBox()];
export const query = (place) => ({ selection: { ...selectionOf(place), search: searchText() } });

export async function load({ selection, hide }) {
  const rows = { ...orderOf(TABLE.id, TABLE.order), length: lengthOf(TABLE.id, TABLE.length) };
  const sessions = { ...selection, sort: rows.sort === "lastCallAt" ? "time" : undefined };
  const [list] = await Promise.all([
    report("session-list", { sessions, ...rows, hide }),
    loadFilterNames(),
  ]);
  return {
    ...list,
    request: { ...sessions, search: !hide && sessions.search },
    searched: Boolean(sessions.search),
  };
}

export function draw({ report: found, rows, count, request, searched }, place) {
  if (!rows && searched) {
    return notice(
      "empty",
      "No session matches",
      "Every word must be in its title, project, branch or id. Only this range is searched.",
    );
  }
  if (!rows) return [emptyNotice(found), qualityCard(found.dataQuality)];
  const head = {
    id: "sessions",
    title: [
      counted(count, "session"),
      found.totals.costUsd != null && [", ", figure(found.totals, "costUsd")],
    ],
    note: "Each with its sub-agents, and only its calls in this range.",
    actions: choices("Order", ORDERS, place.sort ?? TABLE.order, (sort) =>
      go({ sort }, { replace: true }),
    ),
  };
  return [
    card(head, sessionTable({ ...TABLE, rows: found.sessions, total: rows })),
    qualityCard(found.dataQuality),
    sameAs("sessions", request),
  ];
}
