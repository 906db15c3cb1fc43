// Draws what stands in for a view, or above it, when there are no current figures to show.

import { message, notice } from "../components/cards.js";
import { meter } from "../components/meters.js";
import { h } from "../core/dom.js";
import { moment, percent } from "../core/format.js";
import { about, heartbeat } from "../daemon/heartbeat.js";
import { link } from "../navigation/place.js";

const EVERYTHING = {
  range: "all",
  since: null,
  until: null,
  agent: null,
  runtime: null,
  model: null,
};

/** Says that the daemon is gone or cannot collect, if that is so. */
export function daemonNotice(hasFigures) {
  const { lost, version, collectionProblem } = heartbeat;
  if (!lost) {
    const text = "Correct this, and collection goes on by itself. No usage is lost meanwhile.";
    return (
      collectionProblem &&
      notice("trouble", "Nothing is being collected", text, message(collectionProblem))
    );
  }
  if (about.sample) {
    return notice(
      "trouble",
      "The demo has ended",
      "Run `agentteam token demo --ui` to start it again.",
    );
  }
  const again = "Run `agentteam token ui`";
  if (!version) {
    const text = `A link works once, and only with the daemon that made it. ${again} for a new one.`;
    return notice("trouble", "This page needs a new link", text);
  }
  const figures = hasFigures
    ? "These figures are no longer updated."
    : "This view cannot be loaded.";
  const text = `${figures} Nothing is lost. ${again}, and this tab carries on where it is.`;
  return notice("trouble", "The daemon has stopped, or does not answer", text);
}

export function loadingNotice() {
  const [done, total] = heartbeat.progress;
  const text = "Only the first reading of a long history takes a while.";
  const bar =
    total > 0 && h("div.progress", {}, meter([done / total, "series-0"]), percent(done / total));
  return h("div.loading", {}, notice("empty", "Reading the logs", text, bar));
}

export function failureNotice(failure) {
  const cause = message(failure.message);
  if (failure.status === 400) {
    const start = { ...EVERYTHING, view: "overview", range: null };
    const next = link(start, { class: "button" }, "Go to the overview");
    return notice("trouble", "This cannot be shown", "", cause, next);
  }
  const title = failure.status === 503 ? "The TSDB cannot be read" : "The report failed";
  const text =
    "`agentteam token doctor` checks the settings. No usage is lost meanwhile, and this page " +
    "tries again by itself.";
  return notice("trouble", title, text, cause);
}

/** Says why a report is empty: there are no logs at all, or none in this selection. */
export function emptyNotice({ latestCallAt, dataQuality }) {
  if (latestCallAt) {
    const text = `The latest call on this machine was on ${moment(latestCallAt)}.`;
    const widen = link(EVERYTHING, { class: "button primary" }, "Show all history");
    return notice("empty", "No usage matches this range and these filters", text, widen);
  }
  const advice = dataQuality.find((flag) => flag.code === "no_usage")?.advice;
  return notice("empty", "No usage yet", advice ?? "");
}
