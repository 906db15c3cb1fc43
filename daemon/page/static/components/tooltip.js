// Shows the page's one tooltip, which screen readers announce.

import { h, render } from "../core/dom.js";
import { swatch } from "./meters.js";

const box = document.getElementById("tooltip");
const MARGIN = 8;

/** Shows `content` beside a point, on whichever side has room. */
export function showTip(content, x, y) {
  render(box, content);
  const { width, height } = box.getBoundingClientRect();
  const { clientWidth, clientHeight } = document.documentElement;
  const left = x + 14 + width < clientWidth - MARGIN ? x + 14 : x - 14 - width;
  const top = Math.min(y + 14, clientHeight - height - MARGIN);
  const pixels = (value) => `${Math.round(Math.max(value, MARGIN))}px`;
  box.style.translate = `${pixels(left)} ${pixels(top)}`;
}

export const hideTip = () => render(box);
export const isTipShown = () => box.hasChildNodes();

/** Returns props that make an element show `content` under the pointer, a finger or the focus. */
export function explains(content) {
  const show = ({ currentTarget }) => {
    const { left, bottom } = currentTarget.getBoundingClientRect();
    showTip(content, left, bottom - 6);
  };
  return {
    onmouseenter: show,
    onfocus: show,
    onclick: show,
    onmouseleave: hideTip,
    onblur: hideTip,
  };
}

export const tipRow = (name, value, colour) =>
  h("div.tip-row", {}, colour && swatch(colour), h("span", {}, name), h("b", {}, value));

addEventListener("keydown", (event) => event.key === "Escape" && hideTip());
for (const kind of ["popstate", "navigate", "wheel", "touchmove"]) {
  addEventListener(kind, hideTip, { passive: true });
}
