// Draws the boxes that views are made of, and the sentences in them.

import { h } from "../core/dom.js";

/** Describes one of the product's own sentences, in which backticks mark code. */
export const prose = (text) =>
  text.split("`").map((part, index) => (index % 2 ? h("code", {}, part) : part));

export function card({ title, note, actions, id }, ...children) {
  const heading = h("div", {}, h("h2", {}, title), note && h("p.note", {}, note));
  const head = h("header", {}, heading, actions && h("div.actions", {}, actions));
  return h("section.card", { id, key: id }, head, children);
}

/** Sets cards side by side where there is room. */
export const columns = (...cards) => cards.some(Boolean) && h("div.columns", {}, cards);

export const tiles = (...children) => h("div.tiles", {}, children);

/** Describes one large figure, with a line for each of `lines` below it. */
export const tile = (label, value, ...lines) =>
  h(
    "section.tile",
    {},
    h("h2", {}, label),
    h("div.value", {}, value),
    lines.map((line) => line && h("p.note", {}, line)),
  );

/** Describes short facts that run along one line. */
export const facts = (...children) =>
  h(
    "p.details",
    {},
    children.map((fact) => fact && h("span", {}, fact)),
  );

/** Describes a state that stands in for figures, and what to do next. */
export const notice = (kind, title, text, ...next) =>
  h(
    "section.notice",
    { class: kind, role: kind === "trouble" ? "alert" : null },
    h("h2", {}, title),
    text && h("p.muted", {}, prose(text)),
    next,
  );

export const caveat = (text) => text && h("p.caveat", {}, prose(text));
export const message = (text, props) => text && h("p.message", props, prose(text));
export const nothing = (text) => h("p.muted", {}, prose(text));

const quoted = (word) =>
  /^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;

/** Describes the footer, which gives the command that prints what a view shows. */
export function sameAs(command, request = {}) {
  const flags = Object.entries(request)
    .filter(([, value]) => value)
    .map(([name, value]) => (value === true ? `--${name}` : `--${name}=${quoted(String(value))}`));
  const line = ["agentteam token", command, ...flags].join(" ");
  return h("footer", {}, "In a terminal: ", h("code", {}, line));
}
