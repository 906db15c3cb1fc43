// Draws the search box for sessions. Its text stays in memory: not in the URL, nor in storage.

import { h } from "../../core/dom.js";
import { reload } from "../../core/events.js";
import { heartbeat } from "../../daemon/heartbeat.js";
import { memory } from "../../navigation/place.js";
import { preferences } from "../../shell/preferences.js";

const PAUSE_MS = 200;
let timer;

/** Returns the words that the current view searches for, if any. */
export const searchText = () => memory().search?.trim() || undefined;

export function searchBox() {
  const remembered = memory();
  const search = () => {
    clearTimeout(timer);
    if (remembered.search === remembered.typed) return;
    remembered.search = remembered.typed;
    reload();
  };
  const oninput = ({ target }) => {
    remembered.typed = target.value;
    clearTimeout(timer);
    timer = setTimeout(search, PAUSE_MS);
  };
  return h("input.search", {
    type: "search",
    class: preferences.hideText && "masked",
    "aria-label": "Search sessions",
    placeholder: "Search titles, projects, branches and ids",
    autocomplete: "off",
    spellcheck: "false",
    disabled: heartbeat.lost,
    value: remembered.typed,
    oninput,
    onchange: search, // Enter does not wait for the pause
  });
}
