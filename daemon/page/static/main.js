// Loads the view that the URL names, draws it, and keeps it current.

import { releaseRows } from "./components/steady.js";
import { h, render } from "./core/dom.js";
import { attempt, enter, forgetReports } from "./daemon/api.js";
import { follow, heartbeat, startOver } from "./daemon/heartbeat.js";
import { here, notePlace, takeOverPlace } from "./navigation/place.js";
import { arrive, leaveEntry, withoutLosingFocus, withoutMoving } from "./navigation/position.js";
import { header } from "./shell/header.js";
import { daemonNotice, failureNotice, loadingNotice } from "./shell/notices.js";
import { preferences } from "./shell/preferences.js";
import { importAllViews, importView, viewAt } from "./views/index.js";

const RETRY_MS = 4000;
const AFTER_FIRST_PAINT_MS = 200;

let shown = {}; // what was last loaded: its view, place and subject, with a value or a failure
let latestLoad, timer;
let userActed = false; // since the last load, so rows may move
let refreshing = false;
let outdated = false;

const queryAt = (place) => ({ ...viewAt(place).query?.(place), hide: preferences.hideText });

/** Returns what a place's figures stand for. Figures are only ever shown under their own. */
const subjectOf = (place) => JSON.stringify([viewAt(place).title, queryAt(place)]);

function content(view, place, isCurrent) {
  if (shown.view !== view || (!isCurrent && heartbeat.lost)) return null;
  if (shown.failure) return !heartbeat.collectionProblem && failureNotice(shown.failure);
  return view.draw(shown.value, isCurrent ? place : shown.place);
}

function draw() {
  const place = here();
  const view = viewAt(place);
  const isCurrent = shown.subject === subjectOf(place);
  const isLoading = !isCurrent && !heartbeat.lost;
  const state = isLoading ? "pending" : heartbeat.lost && "stale";
  document.title = `${view.title} · agentteam token`;
  const main = h(
    "main",
    {
      tabindex: -1,
      "aria-busy": isLoading || (userActed && !heartbeat.lost),
      "aria-label": view.title,
    },
    daemonNotice(isCurrent),
    heartbeat.version && view.toolbar?.(place),
    isLoading && loadingNotice(),
    h("div.view", { key: view.title, class: state }, content(view, place, isCurrent)),
  );
  withoutLosingFocus(() => render(document.getElementById("app"), header(view.tab), main));
}

async function load() {
  const place = (latestLoad = here());
  if ((await attempt(importView(place))).failure) return;
  const [view, subject] = [viewAt(place), subjectOf(place)];
  const { value, failure } = await attempt(view.load(queryAt(place), place));
  if (place !== latestLoad) return;
  if (failure?.isDisconnected) return refreshIn(RETRY_MS); // the heartbeat tells the user
  const [previous, wasAskedFor] = [shown, userActed];
  shown = { view, place, subject, value, failure };
  userActed = false;
  if (wasAskedFor) releaseRows();
  if (wasAskedFor || !previous.view) draw();
  else withoutMoving(draw);
  if (!previous.view) setTimeout(() => attempt(importAllViews()), AFTER_FIRST_PAINT_MS);
  else if (previous.view !== view) arrive();
  refreshIn(failure ? failure.status !== 400 && RETRY_MS : view.refreshAfter?.(value));
}

function refreshIn(milliseconds) {
  clearTimeout(timer);
  if (milliseconds && !heartbeat.lost) timer = setTimeout(refresh, milliseconds);
}

/** Loads fresh reports, one load at a time. It rests in between, to spare the daemon. */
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
      await new Promise((resume) =>
        setTimeout(resume, Math.min(2 * (performance.now() - began), 2000)),
      );
    }
  } finally {
    refreshing = false;
  }
}

function onUserAction() {
  userActed = true;
  releaseRows();
  draw();
  if (heartbeat.version) load();
}

function onNavigation() {
  leaveEntry();
  notePlace();
  onUserAction();
}

addEventListener("redraw", draw);
addEventListener("reload", onUserAction);
addEventListener("navigate", onNavigation);
addEventListener("popstate", async () => {
  if (location.hash) await useLink().then(startOver); // a new link, pasted into this tab
  onNavigation();
});

async function useLink() {
  if (await enter()) takeOverPlace();
  notePlace();
}

draw();
attempt(importView(here())).then(draw);
await useLink();
follow({ onNewData: refresh, onNewState: () => withoutMoving(draw) });
