// The view, range, filters and order. They live in the URL and nowhere else.

import { h } from "./dom.js";

const DEFAULTS = { view: "overview", range: "7d", by: "agent", show: "total" };
export const FILTERS = { agent: "Agent", runtime: "Runtime", model: "Model" };
const RANGE = ["range", "since", "until"];

export function here() {
  const given = [...new URLSearchParams(location.search)].filter(([, value]) => value);
  return { ...DEFAULTS, ...Object.fromEntries(given) };
}

function address(changes) {
  const kept = ([name]) => !changes.view || name in FILTERS || RANGE.includes(name);
  const place = { ...Object.fromEntries(Object.entries(here()).filter(kept)), ...changes };
  const entries = Object.entries(place).filter(
    ([name, value]) => value && value !== DEFAULTS[name],
  );
  return entries.length ? `/?${new URLSearchParams(entries)}` : "/";
}

/** A change of view keeps the range and the filters, and drops the rest. */
export function go(changes) {
  history.pushState(null, "", address(changes));
  dispatchEvent(new PopStateEvent("popstate"));
}

export function link(changes, props, ...children) {
  const onclick = (event) => {
    if (event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return;
    event.preventDefault();
    go(changes);
  };
  return h("a", { ...props, href: address(changes), onclick }, children);
}

/** Ask for the page to be drawn again, after a change that is not in the URL. */
export const redraw = () => dispatchEvent(new Event("redraw"));
