// Draws the user's skills, MCP servers and sub-agent types that were loaded and never used.

import { card } from "../../components/cards.js";
import { clipped } from "../../components/names.js";
import { h } from "../../core/dom.js";

export function unusedCard({ neverUsed }, partNames) {
  const head = {
    id: "unused",
    title: `Loaded and never used (${neverUsed.length})`,
    note: "Described to the model in every call, and used by no conversation here. Dearest first.",
  };
  const item = (id) => h("li.tag", { key: id }, clipped(partNames[id].label));
  return neverUsed.length > 0 && card(head, h("ul.tags", {}, neverUsed.map(item)));
}
