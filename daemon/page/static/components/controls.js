// Draws buttons and fields.

import { h } from "../core/dom.js";
import { redraw } from "../core/events.js";

const COPIED_MS = 2000;
let copied = null; // the text that was just copied, and what its button says

export const button = (props, ...children) => h("button", { type: "button", ...props }, children);

/** Describes a button with a sign. With no `onclick` it is disabled, but can keep the focus. */
export const iconButton = (label, sign, onclick) =>
  button(
    {
      class: "button icon",
      "aria-label": label,
      title: label,
      "aria-disabled": !onclick,
      onclick: onclick || null,
    },
    sign,
  );

/** Describes a labelled group of buttons, of which one is pressed. */
export function choices(label, options, chosen, choose) {
  const option = ([value, text]) =>
    button({ key: value, "aria-pressed": value === chosen, onclick: () => choose(value) }, text);
  return h(
    "div.choices",
    { role: "group", "aria-label": label },
    h("span", { "aria-hidden": true }, label),
    h("div", {}, Object.entries(options).map(option)),
  );
}

/** Describes a drop-down list of `[value, text]` options. */
export function select(props, options, chosen, choose) {
  const option = ([value, text]) =>
    h("option", { key: value, value, selected: value === chosen }, text);
  return h(
    "select",
    { ...props, onchange: ({ target }) => choose(target.value) },
    options.map(option),
  );
}

/** Describes a command or setting, with a button that copies it. */
export function copyable(text) {
  const copy = async () => {
    const word = await navigator.clipboard.writeText(text).then(
      () => "Copied",
      () => "Not copied",
    );
    copied = { text, word };
    redraw();
    setTimeout(() => {
      copied = null;
      redraw();
    }, COPIED_MS);
  };
  return h(
    "div.copyable",
    {},
    h(
      "code",
      {},
      text.split("\n").map((line) => h("span", {}, line)),
    ),
    button(
      { class: "button", "aria-live": "polite", onclick: copy },
      copied?.text === text ? copied.word : "Copy",
    ),
  );
}
