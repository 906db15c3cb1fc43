// The pieces that every view is made of.

import { h } from "./dom.js";
import { swatch } from "./tooltip.js";

/** A report's sentence, in which backticks mark code. */
export const prose = (text) =>
  text.split("`").map((part, index) => (index % 2 ? h("code", {}, part) : part));

export function card({ title, note, actions, id }, ...children) {
  const heading = h("div", {}, h("h2", {}, title), note && h("p.note", {}, note));
  const head = h("header", {}, heading, actions && h("div.actions", {}, actions));
  return h("section.card", { id, key: id }, head, children);
}

export const tiles = (...children) => h("div.tiles", {}, children);

export function tile(label, value, details, picture) {
  const parts = details.map((detail) => h("span", {}, detail));
  return h(
    "section.tile",
    {},
    h("h2", {}, label),
    h("div.value", {}, value),
    h("p.details", {}, parts),
    picture,
  );
}

/** A state that stands in for figures, and says what to do next. */
export function notice(kind, title, text, ...next) {
  const role = kind === "trouble" ? "alert" : null;
  return h(
    "section.notice",
    { class: kind, role },
    h("h2", {}, title),
    h("p", {}, prose(text)),
    next,
  );
}

export const caveat = (text) => text && h("p.caveat", {}, prose(text));

export function choices(label, options, chosen, choose) {
  const button = ([value, text]) =>
    h(
      "button",
      { type: "button", "aria-pressed": value === chosen, onclick: () => choose(value) },
      text,
    );
  return h(
    "div.choices",
    { role: "group", "aria-label": label },
    Object.entries(options).map(button),
  );
}

export const legend = (entries) =>
  h(
    "ul.legend",
    {},
    entries.map(({ name, colour }) => h("li", {}, swatch(colour), h("span", {}, name))),
  );

/** A bar of `[fraction, colour]` parts. A missing fraction draws nothing. */
export function meter(...parts) {
  const part = ([fraction, colour]) =>
    fraction > 0 && h("i", { class: colour, style: `width:${100 * Math.min(fraction, 1)}%` });
  return h("span.meter", { "aria-hidden": true }, parts.map(part));
}

const quoted = (word) =>
  /^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;

/** The command that prints what a view shows. */
export function sameAs(operation, request) {
  const flags = Object.entries(request)
    .filter(([, value]) => value)
    .map(([name, value]) => (value === true ? `--${name}` : `--${name}=${quoted(String(value))}`));
  return h(
    "footer",
    {},
    "In a terminal: ",
    h("code", {}, ["agentteam token", operation, ...flags].join(" ")),
  );
}
