// Draws the header: the tabs, whether collection works, and the preferences.

import { h } from "../core/dom.js";
import { about, heartbeat } from "../daemon/heartbeat.js";
import { asLeft, link } from "../navigation/place.js";
import { nextTheme, preferences, toggleText } from "./preferences.js";

const TABS = {
  overview: "Overview",
  sessions: "Sessions",
  causes: "Where it went",
  now: "Now",
  compare: "Compare",
  runs: "Runs",
};
const LONG_READ_BYTES = 20e6;

export function header(currentTab) {
  const tab = ([view, title]) =>
    link(asLeft(view), { "aria-current": view === currentTab ? "page" : null }, title);
  const skip = () => document.querySelector("main").focus();
  return h(
    "header.top",
    {},
    h("button.skip", { type: "button", onclick: skip }, "Skip to the figures"),
    h(
      "div.brand",
      {},
      h("img", { src: "/static/icon.svg", alt: "" }),
      h("span", {}, "agentteam ", h("b", {}, "token")),
    ),
    h("nav", { "aria-label": "Views" }, Object.entries(TABS).map(tab)),
    h(
      "div.state",
      {},
      about.sample && h("span.tag.sample", {}, "Sample data"),
      liveState(),
      hideSwitch(),
      themeButton(),
    ),
  );
}

function liveState() {
  const { lost, version, collectionProblem, deliveryProblem, progress } = heartbeat;
  const [done, total] = progress;
  const trouble = lost
    ? "Offline"
    : collectionProblem
      ? "Not collecting"
      : deliveryProblem && "Not sending";
  const working = total > LONG_READ_BYTES ? `Reading ${Math.floor((100 * done) / total)}%` : "Live";
  const props = { class: trouble && "lost", title: (!lost && deliveryProblem) || null };
  return (version || lost) && h("span.live", props, trouble || working);
}

function hideSwitch() {
  const props = {
    type: "button",
    title: "Hide titles, branches, file names and commands, as for a screenshot",
    "aria-pressed": preferences.hideText,
    onclick: toggleText,
  };
  return h("button.pill", props, "Hide text");
}

function themeButton() {
  const label = `Theme: ${preferences.theme}`;
  const props = { type: "button", "aria-label": label, title: label, onclick: nextTheme };
  return h("button.theme", props, h("i", { class: preferences.theme }));
}
