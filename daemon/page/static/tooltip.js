// The one tooltip, which screen readers announce.

import { h, render } from "./dom.js";

const box = document.getElementById("tooltip");
const MARGIN = 8;

/** Beside the point, on whichever side has room. */
export function showTip(content, x, y) {
  render(box, content);
  const { width, height } = box.getBoundingClientRect();
  const { clientWidth, clientHeight } = document.documentElement;
  const left = x + 14 + width < clientWidth - MARGIN ? x + 14 : x - 14 - width;
  const top = Math.min(y + 14, clientHeight - height - MARGIN);
  box.style.translate = `${Math.round(Math.max(left, MARGIN))}px ${Math.round(Math.max(top, MARGIN))}px`;
}

export const hideTip = () => render(box);

/** Props that make an element show `content` under the pointer, a finger or the focus. */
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

export const swatch = (colour) => h("i.swatch", { class: colour });

export const tipRow = (name, value, colour) =>
  h("div.tip-row", {}, colour && swatch(colour), h("span", {}, name), h("b", {}, value));

addEventListener("keydown", (event) => event.key === "Escape" && hideTip());
addEventListener("popstate", hideTip);
addEventListener("wheel", hideTip, { passive: true });
addEventListener("touchmove", hideTip, { passive: true });
