// Compares two sessions, chosen from all history.

import { card, nothing } from "../../components/cards.js";
import { lengthOf, orderOf } from "../../components/table.js";
import { h } from "../../core/dom.js";
import { report } from "../../daemon/api.js";
import { searchBox, searchText } from "../sessions/search.js";
import { sessionFacts, sessionLink, sessionTable } from "../sessions/table.js";
import { compared, pickColumn, sideBox } from "./sides.js";

export { refsAt as query, swapRefs as swap } from "./sides.js";

const TABLE = { id: "sort", order: "-lastCallAt", length: 15, figures: ["costUsd", "calls"] };

export async function load({ baseline, candidate, hide }) {
  const rows = { ...orderOf(TABLE.id, TABLE.order), length: lengthOf(TABLE.id, TABLE.length) };
  const only = [baseline, candidate].filter(Boolean);
  const [list, chosen, result] = await Promise.all([
    report("session-list", { sessions: { all: true, search: searchText() }, ...rows, hide }),
    only.length > 0 && report("session-list", { sessions: { all: true }, only, hide }),
    only.length === 2 && compared({ sessions: only }),
  ]);
  return { list, chosen: chosen.report?.sessions ?? [], ...result };
}

export function side(name, data) {
  const session = data.chosen.find(({ id }) => id === data[name]);
  const content = session
    ? [h("span.name", {}, sessionLink(session)), sessionFacts(session)]
    : h("span.muted", {}, "Choose a session below");
  return sideBox("div", name, {}, content);
}

export function picker({ list }) {
  const rows = list.report.sessions;
  return card(
    {
      id: "picker",
      title: "Sessions",
      note: "From all history, the latest first.",
      actions: searchBox(),
    },
    rows.length
      ? sessionTable({ ...TABLE, rows, total: list.rows, actions: pickColumn((row) => row.id) })
      : nothing("No session was found."),
  );
}
