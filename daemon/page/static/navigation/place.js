// Keeps the view, range, filters and order in the URL. The user's own text never goes there.

import { h } from "../core/dom.js";

const DEFAULTS = { view: "overview", range: "7d", by: "agent", show: "costUsd" };
export const FILTERS = { agent: "Project", runtime: "Runtime", model: "Model" };
// These go along from view to view.
const SHARED = ["range", "since", "until", "by", "show", ...Object.keys(FILTERS)];
const OPEN_PLACE = "agentteam-place";
const lastPlaces = new Map();
const memories = new Map();

/** Returns the URL's parameters, with the defaults. */
export function here() {
  const given = [...new URLSearchParams(location.search)].filter(([, value]) => value);
  return { ...DEFAULTS, ...Object.fromEntries(given) };
}

function address(changes) {
  const kept = Object.entries(here()).filter(([name]) => !changes.view || SHARED.includes(name));
  const entries = Object.entries({ view: null, ...Object.fromEntries(kept), ...changes }).filter(
    ([name, value]) => value && value !== DEFAULTS[name],
  );
  return entries.length ? `/?${new URLSearchParams(entries)}` : "/";
}

/**
 * Changes some parameters. A change of view drops those that only the old view had. With
 * `replace`, the change adds no step for Back.
 */
export function go(changes, { replace = false } = {}) {
  const place = here();
  lastPlaces.set(place.view, place);
  if (replace) history.replaceState(history.state, "", address(changes));
  else history.pushState({ entry: crypto.randomUUID(), hasBack: true }, "", address(changes));
  dispatchEvent(new Event("navigate"));
}

/** Describes a link to `changes`. `props.onclick` replaces what a plain click does. */
export function link(changes, { onclick = () => go(changes), ...props }, ...children) {
  const onPlainClick = (event) => {
    if (event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return;
    event.preventDefault();
    onclick();
  };
  return h("a", { ...props, href: address(changes), onclick: onPlainClick }, children);
}

/** Returns the changes that lead back to a view as it was left, under today's range and filters. */
export function asLeft(view) {
  const place = view === here().view ? here() : (lastPlaces.get(view) ?? {});
  const own = Object.entries(place).filter(([name]) => !SHARED.includes(name));
  return { ...Object.fromEntries(own), view };
}

/** Describes the link out of a detail view. It goes Back if it can, and else to a list. */
export function backLink(view, title) {
  const props = {
    class: "back",
    onclick: history.state?.hasBack ? () => history.back() : undefined,
  };
  return link(asLeft(view), props, `← ${props.onclick ? "Back" : title}`);
}

/** Returns what this view keeps in memory alone, such as search text and the rows that are open. */
export function memory() {
  const { view } = here();
  if (!memories.has(view)) memories.set(view, {});
  return memories.get(view);
}

/** Notes this tab's place, so that the link of a later daemon can open there. */
export const notePlace = () => localStorage.setItem(OPEN_PLACE, location.search);
addEventListener("pagehide", () => localStorage.removeItem(OPEN_PLACE));

/** Moves to the place of a tab that is still open, unless the URL names a place of its own. */
export function takeOverPlace() {
  const search = localStorage.getItem(OPEN_PLACE);
  if (search && !location.search) history.replaceState(history.state, "", `/${search}`);
}
