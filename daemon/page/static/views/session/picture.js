// Draws a session call by call, with the controls of the chart and the chosen call beside it.

import { callChart } from "../../charts/calls.js";
import { card, nothing } from "../../components/cards.js";
import { choices, iconButton, select } from "../../components/controls.js";
import { badge, figure, flagsOn, noteworthy } from "../../components/figures.js";
import { legend } from "../../components/meters.js";
import { tipRow } from "../../components/tooltip.js";
import { h } from "../../core/dom.js";
import { redraw } from "../../core/events.js";
import { compact, counted, instant, money, tick, whole } from "../../core/format.js";
import { about } from "../../daemon/heartbeat.js";
import { memory } from "../../navigation/place.js";
import { callPanel } from "./call.js";
import { WHOLE, adjust, conversationsOf, focusAt } from "./conversations.js";
import { cacheLayers, contextOf, costLayers, withBands } from "./layers.js";

const MODES = { context: "Context", cache: "Cache", cost: "Cost" };
const TITLES = {
  context: "Context, call by call",
  cache: "Cache use, call by call",
  cost: "Cost of each call",
};
const FEWEST_IN_VIEW = 8;

export function pictureCard({ report: explained, partNames }, place) {
  const conversations = conversationsOf(explained);
  if (!conversations.length) {
    return card(
      { id: "calls", title: TITLES.context },
      nothing("No log on this machine lists its calls one by one."),
    );
  }
  const focus = focusAt(conversations, place);
  const { conversation } = focus;
  const context = contextOf(conversation, partNames);
  const available = {
    context: context.layers,
    cache: cacheLayers(conversation.calls),
    cost: costLayers(conversation.calls),
  };
  const modes = Object.keys(MODES).filter((mode) => available[mode].length);
  const mode = modes.includes(place.mode) ? place.mode : (modes[0] ?? "cache");
  const layers = available[mode];
  const actions = [
    conversations.length > 1 &&
      select(
        { "aria-label": "Conversation" },
        conversations.map(({ id, description }) => [id, description]),
        conversation.id,
        (of) => adjust({ of, call: null, ...WHOLE }),
      ),
    choices("Show", Object.fromEntries(modes.map((key) => [key, MODES[key]])), mode, (chosen) =>
      adjust({ mode: chosen }),
    ),
    zoomButtons(focus),
  ];
  const title = [
    TITLES[mode],
    badge(flagsOn(noteworthy(explained.dataQuality), "calls", "misses")),
  ];
  return card(
    { id: "calls", title, note: "Choose a call to see what entered there. Drag to zoom.", actions },
    h(
      "div.picture",
      {},
      chartOf(mode, layers, focus),
      callPanel(focus, partNames, context.colourOf),
    ),
    legendOf(layers, conversation.calls),
  );
}

/** Returns the colour of the layer that the user has singled out in the legend, if it is drawn. */
const singledOut = (layers) => layers.find(({ name }) => name === memory().layer)?.colour;

function chartOf(mode, layers, { conversation, chosen, from, to }) {
  const isCost = mode === "cost";
  const bright = singledOut(layers);
  const series = (mode === "context" ? withBands(layers, conversation) : layers).map((layer) => ({
    ...layer,
    values: layer.values.slice(from, to + 1),
    dimmed: bright && bright !== layer.colour,
  }));
  const number = (index) => from + index + 1;
  return callChart(TITLES[mode], {
    count: to - from + 1,
    series,
    marks: marksOf(conversation.calls.slice(from, to + 1)),
    spiky: mode !== "context",
    axis: {
      label: (index) => whole(number(index)),
      ordinal: number,
      tick: (value) => (isCost ? "$" : "") + tick(value),
      fractional: isCost,
    },
    chosen: chosen !== null && chosen >= from && chosen <= to ? chosen - from : null,
    tip: (index) => callTip(conversation.calls, from + index, layers, isCost ? money : compact),
    open: (index) => adjust({ call: number(index) }),
    zoom: (first, last) => adjust({ from: number(first), to: number(last) }),
  });
}

/** Returns the marks of some calls: compactions, then misses from the dearest down. */
function marksOf(calls) {
  const marks = calls.flatMap(({ afterCompaction, miss }, index) => {
    if (afterCompaction)
      return [{ index, kind: "compaction", lines: ["compaction"], weight: Infinity }];
    if (!miss) return [];
    const cost = miss.costUsd == null ? "miss" : `+${money(miss.costUsd, true)}`;
    const lines = [cost, about.labels.briefCauses[miss.cause] ?? ""];
    return [{ index, kind: "miss", lines, weight: miss.costUsd ?? 0 }];
  });
  return marks.sort((a, b) => b.weight - a.weight || 0);
}

function callTip(calls, index, layers, format) {
  const { at, input, costUsd, miss, afterCompaction } = calls[index];
  const rows = layers.filter(({ values }) => values[index]).toReversed();
  return [
    h("h3", {}, `Call ${whole(index + 1)} of ${whole(calls.length)}`),
    h("p.muted", {}, instant(at)),
    miss && h("p.miss", {}, `Cache miss: ${miss.label}`),
    afterCompaction && h("p", {}, "The first call after a compaction"),
    rows.map(({ name, values, colour }) => tipRow(name, format(values[index]), colour)),
    h(
      "div.tip-total",
      {},
      tipRow("Input", whole(input)),
      costUsd != null && tipRow("Cost", figure(calls[index], "costUsd")),
    ),
  ];
}

function legendOf(layers, calls) {
  const entry = ({ name, colour }) => {
    const pressed = colour === singledOut(layers);
    const onclick = () => {
      memory().layer = pressed ? null : name;
      redraw();
    };
    return { name, colour, pressed, onclick };
  };
  const misses = calls.filter((call) => call.miss).length;
  const compactions = calls.filter((call) => call.afterCompaction).length;
  const signs = [
    misses > 0 && {
      colour: "miss",
      name: `${whole(misses)} cache miss${misses === 1 ? "" : "es"}`,
    },
    compactions > 0 && { colour: "compaction", name: counted(compactions, "compaction") },
  ];
  return legend([...layers.map(entry), ...signs.filter(Boolean)]);
}

/** Describes buttons that halve or double the calls in view, around the chosen one. */
function zoomButtons({ conversation, chosen, from, to }) {
  const [all, inView] = [conversation.calls.length, to - from + 1];
  const zoomTo = (count) => () => {
    if (count >= all) return adjust(WHOLE);
    const middle = chosen ?? (from + to) / 2;
    const first = Math.max(0, Math.min(Math.round(middle - count / 2), all - count));
    adjust({ from: first + 1, to: first + count });
  };
  return h(
    "div.steps",
    { role: "group", "aria-label": "Zoom" },
    iconButton("Zoom in", "+", inView > FEWEST_IN_VIEW && zoomTo(Math.ceil(inView / 2))),
    iconButton("Zoom out", "−", inView < all && zoomTo(2 * inView)),
    iconButton("Show all calls", "↔", inView < all && zoomTo(all)),
  );
}
