// Works out the layers of the call chart: a conversation's context by part, its cache use or cost.

import { groupColour } from "../../charts/colours.js";
import { compact } from "../../core/format.js";
import { about } from "../../daemon/heartbeat.js";

const STACK = ["start", "conversation", "tools", "untraced"]; // groups, from the bottom up
const SHADES = 4;
const MOST_BANDS = 8;
const LEAST_BAND_SHARE = 0.025; // of the largest context
const worked = new WeakMap();

/**
 * Returns the `layers` of a conversation's context, from the bottom up, and `colourOf(part)`. A
 * layer has a `name`, a `colour`, and a value for each call. In each group, the largest parts get
 * a layer each, and the rest share one.
 */
export function contextOf(conversation, partNames) {
  if (!worked.has(conversation)) worked.set(conversation, byPart(conversation.calls, partNames));
  return worked.get(conversation);
}

function byPart(calls, partNames) {
  const totals = new Map();
  for (const { parts } of calls) {
    for (const id in parts) totals.set(id, (totals.get(id) ?? 0) + parts[id]);
  }
  const largestFirst = [...totals.keys()].sort((a, b) => totals.get(b) - totals.get(a));
  const layers = STACK.flatMap((group) => {
    const ids = largestFirst.filter((id) => partNames[id].group === group);
    const rest = ids.length > SHADES ? ids.splice(SHADES - 1) : [];
    const named = ids.map((id) => ({ ids: [id], name: partNames[id].label }));
    if (rest.length)
      named.push({ ids: rest, name: `other ${about.labels.groups[group].toLowerCase()}` });
    return named.map((layer, shade) => ({
      ...layer,
      group,
      colour: groupColour(group, shade),
      values: calls.map(({ parts }) => layer.ids.reduce((sum, id) => sum + (parts[id] ?? 0), 0)),
    }));
  });
  const colourOf = (id) =>
    layers.find(({ ids }) => ids.includes(id))?.colour ?? groupColour(partNames[id].group);
  return { layers, colourOf };
}

/**
 * Returns the layers to draw, with each large addition cut out of its part as a band of its own.
 * The bands lie on the starting context, so that each stays level for as long as it is carried.
 */
export function withBands(layers, { calls, additions }) {
  const rest = layers.map((layer) => ({ ...layer, values: [...layer.values] }));
  const least = LEAST_BAND_SHARE * calls.reduce((most, call) => Math.max(most, call.input), 0);
  const bands = additions
    .filter((added) => added.tokens >= least)
    .slice(0, MOST_BANDS)
    .sort((a, b) => a.at.localeCompare(b.at))
    .flatMap((added) => {
      const source = rest.find(({ ids }) => ids.includes(added.part));
      const first = calls.findIndex((call) => call.at === added.at);
      if (!source || first < 0) return [];
      const values = source.values.map((held, index) =>
        index >= first && index < first + added.calls ? Math.min(held, added.tokens) : 0,
      );
      values.forEach((tokens, index) => (source.values[index] -= tokens));
      return [{ colour: source.colour, values, label: (room) => bandLabel(added, room) }];
    });
  return rest.toSpliced(rest.filter(({ group }) => group === "start").length, 0, ...bands);
}

/** Names an addition in `room` letters. A path keeps its end, and other text its start. */
function bandLabel({ label, name, tokens }, room) {
  const size = ` · ${compact(tokens)}`;
  const fits = Math.min(room, 70) - size.length;
  const text = name ? `${label}: ${name}` : label;
  if (text.length <= fits) return text + size;
  if (fits < 6) return compact(tokens);
  const isPath = name.includes("/") && !name.includes(" ");
  return (isPath ? `…${text.slice(1 - fits)}` : `${text.slice(0, fits - 1)}…`) + size;
}

const layersOf = (calls, kinds) =>
  kinds
    .map(([name, colour, valueOf]) => ({ name, colour, values: calls.map(valueOf) }))
    .filter(({ values }) => values.some(Boolean));

export const cacheLayers = (calls) =>
  layersOf(calls, [
    ["read from cache", "cached", (call) => call.cacheRead],
    [
      "not cached",
      "uncached",
      (call) => (call.cacheRead == null ? null : call.input - call.cacheRead),
    ],
    ["cache use not reported", "other", (call) => (call.cacheRead == null ? call.input : null)],
  ]);

export const costLayers = (calls) =>
  layersOf(calls, [
    ["input and output", "cached", (call) => call.costUsd - (call.miss?.costUsd ?? 0)],
    ["extra for a cache miss", groupColour("misses"), (call) => call.miss?.costUsd],
  ]);
