// Loading the view that the URL names, and keeping it current.

import { Failure, enter, forgetReports } from "./api.js";
import { h, render } from "./dom.js";
import { failureNotice, header, loadingNotice, lostNotice } from "./frame.js";
import { here } from "./place.js";
import { follow, status } from "./status.js";
import { loadNames, toolbar } from "./toolbar.js";
import * as collection from "./views/collection.js";
import * as compare from "./views/compare.js";
import * as context from "./views/context.js";
import * as overview from "./views/overview.js";
import * as run from "./views/run.js";
import * as runs from "./views/runs.js";
import * as session from "./views/session.js";

// A view has `title`, `tab` and `draw(data, place)`, and perhaps `load(place)` and `ranged`.
const VIEWS = new Map(
  Object.entries({ overview, runs, run, session, context, compare, collection }),
);
const RETRY_MS = 4000;
const ACTIVE_MS = 30_000; // a process can end without a word in any log

const viewAt = (place) => VIEWS.get(place.view) ?? overview;
let shown = {}; // the place that was last loaded, with its data or its failure
let names, wanted, timer;
let refreshing = false;
let outdated = false;

function draw() {
  const place = here();
  const view = viewAt(place);
  const ready = shown.place && viewAt(shown.place) === view;
  const content = ready
    ? shown.failure
      ? failureNotice(shown.failure)
      : view.draw(shown.data, shown.place)
    : !status.lost && loadingNotice();
  const busy = !status.lost && JSON.stringify(shown.place) !== JSON.stringify(place);
  document.title = `${view.title} · agentteam token`;
  render(
    document.getElementById("app"),
    header(view.tab),
    h(
      "main",
      { tabindex: -1, "aria-busy": busy, "aria-label": view.title },
      status.lost && lostNotice(),
      view.ranged && status.version && toolbar(place, names),
      h("div.view", { key: view.title, class: status.lost && "stale" }, content),
    ),
  );
}

async function load() {
  const place = (wanted = here());
  const view = viewAt(place);
  const loaded = { place };
  try {
    [loaded.data, loaded.names] = await Promise.all([
      view.load?.(place),
      view.ranged && loadNames(place),
    ]);
  } catch (error) {
    if (!(error instanceof Failure)) throw error;
    if ([0, 401].includes(error.status)) return refreshIn(RETRY_MS); // `follow` says so
    loaded.failure = error;
  }
  if (place !== wanted) return;
  const arrived = shown.place && viewAt(shown.place) !== view;
  shown = loaded;
  names = loaded.names || names;
  draw();
  if (arrived) settleOnNewView();
  clearTimeout(timer);
  if (loaded.failure && loaded.failure.status !== 400) refreshIn(RETRY_MS);
  else if (loaded.data?.runs?.some((each) => each.activeAtSnapshot)) refreshIn(ACTIVE_MS);
}

function settleOnNewView() {
  scrollTo(0, 0);
  // The link that led here is gone, and a keyboard would have to start from the top.
  if (document.activeElement === document.body)
    document.querySelector("main").focus({ preventScroll: true });
}

function refreshIn(milliseconds) {
  clearTimeout(timer);
  if (!status.lost) timer = setTimeout(refresh, milliseconds);
}

/** One at a time, with a rest as long as the work, so that busy runtimes cannot pile them up. */
async function refresh() {
  outdated = true;
  if (refreshing) return;
  refreshing = true;
  try {
    while (outdated) {
      outdated = false;
      const began = performance.now();
      forgetReports();
      await load();
      await new Promise((resume) => setTimeout(resume, Math.min(performance.now() - began, 300)));
    }
  } finally {
    refreshing = false;
  }
}

addEventListener("redraw", draw);
addEventListener("popstate", async () => {
  if (location.hash) await enter(); // a new link, pasted into this tab
  draw();
  load();
});
draw();
await enter();
follow({ onChange: refresh, onStatus: draw });
