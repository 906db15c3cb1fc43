// Draws the user's skills, MCP servers and sub-agent types that were loaded and never used.

import { card } from "../../components/cards.js";
import { clipped } from "../../components/names.js";
import { lengthOf, showMore } from "../../components/table.js";
import { h } from "../../core/dom.js";

const AT_FIRST = 30;

export function unusedCard({ neverUsed }, partNames) {
  const head = {
    id: "unused",
    title: `Loaded and never used (${neverUsed.length})`,
    note: "Described to the model in every call, and used by no conversation here. Dearest first.",
  };
  const shown = neverUsed.slice(0, lengthOf("unused", AT_FIRST));
  const item = (id) => h("li.tag", { key: id }, clipped(partNames[id].label));
  return (
    neverUsed.length > 0 &&
    card(
      head,
      h("ul.tags", {}, shown.map(item)),
      showMore("unused", shown.length, neverUsed.length),
    )
  );
}
