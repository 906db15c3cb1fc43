// What surrounds every view: the header, and the states in which there is no view to show.

import { h } from "./dom.js";
import { percent } from "./format.js";
import { meter, notice, prose } from "./parts.js";
import { link, redraw } from "./place.js";
import { status } from "./status.js";

const TABS = { overview: "Overview", runs: "Runs", context: "Context", compare: "Compare" };
const THEMES = ["system", "light", "dark"];
const LONG_READ_BYTES = 20e6;
const root = document.documentElement;
root.dataset.theme = localStorage.theme ?? THEMES[0];

export function header(tab) {
  const current = (view) => ({ "aria-current": view === tab ? "page" : null });
  const {
    collection,
    lost,
    version,
    progress: [done, total],
  } = status;
  const reading = total > LONG_READ_BYTES && `Reading ${Math.floor((100 * done) / total)}%`;
  return h(
    "header.top",
    {},
    h(
      "button.skip",
      { type: "button", onclick: () => document.querySelector("main").focus() },
      "Skip to the figures",
    ),
    h(
      "div.brand",
      {},
      h("img", { src: "/static/icon.svg", alt: "" }),
      h("span", {}, "agentteam ", h("b", {}, "token")),
    ),
    h(
      "nav",
      { "aria-label": "Views" },
      Object.entries(TABS).map(([view, title]) => link({ view }, current(view), title)),
    ),
    h(
      "div.state",
      {},
      (version || lost) &&
        h(
          "span.live",
          { class: lost && "lost" },
          h("span", {}, lost ? "Offline" : reading || "Live"),
        ),
      collection &&
        link(
          { view: "collection" },
          { class: `pill ${collection}`, ...current("collection") },
          `Detail ${collection}`,
        ),
      themeButton(),
    ),
  );
}

function themeButton() {
  const { theme } = root.dataset;
  const onclick = () => {
    root.dataset.theme = localStorage.theme = THEMES[(THEMES.indexOf(theme) + 1) % THEMES.length];
    redraw();
  };
  const label = `Theme: ${theme}`;
  return h(
    "button.theme",
    { type: "button", "aria-label": label, title: label, onclick },
    h("i", { class: theme }),
  );
}

export function lostNotice() {
  const again = "Run `agentteam token ui` for a new link.";
  if (status.version) {
    const text = `These figures are no longer updated. Nothing is lost: the logs are read again. ${again}`;
    return notice("trouble", "The daemon has stopped, or was replaced", text);
  }
  return notice(
    "trouble",
    "This page needs a new link",
    `A link works once, and only with the daemon that made it. ${again}`,
  );
}

export function loadingNotice() {
  const [done, total] = status.progress;
  const text = "Nothing to do but wait: only the first reading of a long history takes a while.";
  const bar =
    total > 0 && h("div.progress", {}, meter([done / total, "series-0"]), percent(done / total));
  return notice("loading", "Reading the logs", text, bar);
}

export function failureNotice({ status: code, message }) {
  const cause = h("p.message", {}, prose(message));
  if (code === 503) {
    const text =
      "Start it, or check `url` in tsdb.yaml; `agentteam token doctor` says what it finds. " +
      "No usage is lost meanwhile, and this page tries again by itself.";
    return notice("trouble", "The TSDB does not answer", text, cause);
  }
  if (code === 400) {
    const reset = { view: "overview", range: null, since: null, until: null };
    const text = "Change what the message names, or start again.";
    return notice(
      "trouble",
      "This cannot be shown",
      text,
      cause,
      link(reset, { class: "button" }, "Go to the overview"),
    );
  }
  const text = "`agentteam token doctor` says what it finds. This page tries again by itself.";
  return notice("trouble", "The report failed", text, cause);
}
