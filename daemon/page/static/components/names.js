// Draws names that may be too long for their place.

import { h } from "../core/dom.js";

const TAIL = 12;
const graphemes = new Intl.Segmenter();

/** Describes a name that is cut in the middle, since names often differ only at their end. */
export function clipped(name) {
  const letters = [...graphemes.segment(name)].map(({ segment }) => segment);
  const tail = letters.length > 1.5 * TAIL ? letters.splice(-TAIL) : [];
  return h(
    "span.clipped",
    { title: name },
    h("span", {}, letters.join("")),
    tail.length > 0 && h("span.tail", {}, tail.join("")),
  );
}

/** Describes a title or other sentence, which is cut at its end. */
export const sentence = (text) => h("span.clipped", { title: text }, h("span", {}, text));
