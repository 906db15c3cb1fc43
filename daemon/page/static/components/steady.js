// Keeps a list's rows in place while the pointer, the focus or a selection is in the list.

import { redraw } from "../core/events.js";

const drawnRows = new Map(); // by list: its rows by key, in the order in which they were drawn
const held = new Set(); // the lists that are not in their true order

/** Lets every list take its true order, as it must once the user has asked for another. */
export const releaseRows = () => drawnRows.clear();

function isInUse(id) {
  const list = document.querySelector(`[data-list="${id}"]`);
  const selection = getSelection();
  const isSelected = !selection.isCollapsed && list?.contains(selection.anchorNode);
  return isSelected || list?.matches(":hover, :focus-within");
}

/**
 * Returns the rows to draw, and the props for their parent. While the list is in use, rows get
 * their new figures but keep their order. New rows then go last, or wait if the list is `nested`.
 */
export function steady(id, rows, keyOf, { nested = false } = {}) {
  let current = new Map(rows.map((row) => [keyOf(row), row]));
  if (drawnRows.has(id) && isInUse(id)) {
    const updates = [...current].filter(([key]) => !nested || drawnRows.get(id).has(key));
    current = new Map([...drawnRows.get(id), ...updates]);
    held.add(id);
  }
  drawnRows.set(id, current);
  const onleave = () => held.delete(id) && setTimeout(redraw);
  return { rows: [...current.values()], props: { "data-list": id, onpointerleave: onleave } };
}

addEventListener("focusout", () => {
  if (held.size) setTimeout(redraw);
  held.clear();
});
