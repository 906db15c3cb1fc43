// Divides a session's calls into conversations, and finds the one and the call that the URL names.

import { counted } from "../../core/format.js";
import { go } from "../../navigation/place.js";

export const MAIN = "main";
export const ALL = "all";
const divided = new WeakMap();

/**
 * Returns the main conversation, each sub-agent's in the order in which they began, and all calls
 * together. Each has an `id` for the URL, a `name`, `calls` and `additions`.
 */
export function conversationsOf(explained) {
  if (!divided.has(explained)) divided.set(explained, divide(explained));
  return divided.get(explained);
}

function divide({ calls, additions, subagents }) {
  let count = 0;
  const conversations = [...Map.groupBy(calls, (call) => call.subagent)].map(([subagent, own]) => {
    const { type, title } = subagents.find(({ id }) => id === subagent) ?? {};
    const id = subagent ? String(++count) : MAIN;
    const name = subagent ? `Sub-agent ${id}` : "Main conversation";
    const description = [name, type, title?.slice(0, 50), counted(own.length, "call")]
      .filter(Boolean)
      .join(" · ");
    return {
      id,
      subagent,
      name,
      description,
      calls: own,
      additions: additions.filter((added) => added.subagent === subagent),
    };
  });
  conversations.sort((a, b) => (b.id === MAIN) - (a.id === MAIN));
  if (conversations.length < 2) return conversations;
  const description = `All calls, in time order · ${counted(calls.length, "call")}`;
  return conversations.toSpliced(1, 0, {
    id: ALL,
    name: "All calls",
    description,
    calls,
    additions: [],
  });
}

/**
 * Returns the conversation in view, the index of the `chosen` call or null, and the indexes `from`
 * and `to` of the calls that are drawn. The URL counts calls from 1.
 */
export function focusAt(conversations, place) {
  const conversation = conversations.find(({ id }) => id === place.of) ?? conversations[0];
  const last = conversation.calls.length - 1;
  const index = (text) => (/^[1-9]\d*$/.test(text) ? Math.min(text - 1, last) : null);
  const from = index(place.from) ?? 0;
  return {
    conversation,
    chosen: index(place.call),
    from,
    to: Math.max(index(place.to) ?? last, from),
  };
}

/** Changes what the chart shows. That is no step for Back, which leaves the session. */
export const adjust = (changes) => go(changes, { replace: true });

export const WHOLE = { from: null, to: null };

/** Returns the changes that choose a call, for a table below the chart. */
export function placeOfCall(conversations, { subagent, at }) {
  const { id, calls } =
    conversations.find((found) => found.subagent === subagent) ?? conversations[0];
  return { of: id, call: calls.findIndex((call) => call.at === at) + 1, ...WHOLE };
}
