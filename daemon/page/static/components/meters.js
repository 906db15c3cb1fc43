// Draws small pictures of a share, and the legends of charts.

import { h } from "../core/dom.js";
import { percent } from "../core/format.js";
import { button } from "./controls.js";
import { clipped } from "./names.js";

export const swatch = (colour) => h("i.swatch", { class: colour });

/** Describes a bar of `[fraction, colour]` parts. A missing fraction draws nothing. */
export function meter(...parts) {
  const part = ([fraction, colour]) =>
    fraction > 0 && h("i", { class: colour, style: `width:${100 * Math.min(fraction, 1)}%` });
  return h("span.meter", { "aria-hidden": true }, parts.map(part));
}

/** Describes a share as a bar and a percentage. The bar is full only at 100%. */
export const shareMeter = (fraction, colour) =>
  fraction != null &&
  h("span.metered", {}, meter([fraction, colour]), h("span", {}, percent(fraction)));

/** Describes a legend. An entry has `name` and `colour`, and perhaps `onclick` and `pressed`. */
export function legend(entries) {
  const entry = ({ name, colour, onclick, pressed }) => {
    const content = [swatch(colour), clipped(name)];
    const item = onclick ? button({ onclick, "aria-pressed": pressed }, content) : content;
    return h("li", { key: `${colour} ${name}` }, item);
  };
  return h("ul.legend", {}, entries.map(entry));
}
