// Draws one call: its figures, its cache miss, and what entered the context there.

import { nothing } from "../../components/cards.js";
import { button, iconButton } from "../../components/controls.js";
import { figure } from "../../components/figures.js";
import { swatch } from "../../components/meters.js";
import { clipped } from "../../components/names.js";
import { h } from "../../core/dom.js";
import { capitalized, duration, instant, money, whole } from "../../core/format.js";
import { WHOLE, adjust } from "./conversations.js";

/** Words the cause of a miss, with the length of the pause if that was the cause. */
export const causeOf = ({ cause, label, pauseSeconds }) =>
  capitalized(label) + (cause === "idle" ? ` (${duration(pauseSeconds)})` : "");

/** Describes the chosen call, or else the latest. */
export function callPanel({ conversation: { calls }, chosen, from, to }, partNames, colourOf) {
  const index = chosen ?? calls.length - 1;
  const call = calls[index];
  const choose = (other) =>
    calls[other] &&
    (() => adjust({ call: other + 1, ...(other < from || other > to ? WHOLE : {}) }));
  const misses = calls.flatMap(({ miss }, at) => (miss ? [at] : []));
  const nextMiss = choose(misses.find((at) => at > index) ?? misses[0]);
  const measure = (title, name) =>
    h(
      "div",
      {},
      h("dt", {}, title),
      h(
        "dd",
        {},
        figure(call, name, name === "costUsd" ? { format: (usd) => money(usd, true) } : {}),
      ),
    );
  return h(
    "aside.call",
    { id: "call", "aria-label": "The chosen call" },
    h(
      "header",
      {},
      h("h3", { "aria-live": "polite" }, `Call ${whole(index + 1)} of ${whole(calls.length)}`),
      nextMiss && button({ class: "button", onclick: nextMiss }, "Next miss"),
      h(
        "div.steps",
        {},
        iconButton("Previous call", "‹", choose(index - 1)),
        iconButton("Next call", "›", choose(index + 1)),
      ),
    ),
    h("p.note", {}, `${instant(call.at)} · ${call.model ?? "unknown model"}`),
    h(
      "dl.measures",
      {},
      measure("Cost", "costUsd"),
      measure("Input", "input"),
      measure("Cached", "cacheRead"),
      measure("Output", "output"),
    ),
    call.miss && missNote(call.miss),
    call.afterCompaction &&
      h(
        "p.event",
        {},
        h("b", {}, "After a compaction."),
        " The conversation so far was replaced by a summary.",
      ),
    call.entered && [h("h4", {}, "What entered here"), entries(call.entered, partNames, colourOf)],
  );
}

function missNote(miss) {
  const extra = miss.costUsd != null && [", for an extra ", figure(miss, "costUsd")];
  const lost = miss.tokens != null && [
    " ",
    figure(miss, "tokens"),
    " tokens were sent again",
    extra,
    ".",
  ];
  return h("p.event.miss", {}, h("b", {}, "Cache miss. "), `${causeOf(miss)}.`, lost);
}

function entries(entered, partNames, colourOf) {
  const line = (entry) => {
    const { label } = partNames[entry.part];
    const name = h(
      "span.stacked",
      {},
      clipped(entry.name || label),
      entry.name && h("span.note", {}, label),
    );
    return h(
      "li",
      {},
      h("span.name", {}, swatch(colourOf(entry.part)), name),
      figure(entry, "tokens"),
    );
  };
  const props = { tabindex: 0, "aria-label": "What entered here" };
  return entered.length ? h("ul.lines", props, entered.map(line)) : nothing("Nothing new.");
}
