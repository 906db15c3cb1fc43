// Defines the element that all charts are: it fits its box, and the pointer or keys pick an item.

import { hideTip, isTipShown, showTip } from "../components/tooltip.js";
import { h, render } from "../core/dom.js";

const STEPS = {
  ArrowLeft: -1,
  ArrowDown: -1,
  ArrowRight: 1,
  ArrowUp: 1,
  PageDown: -10,
  PageUp: 10,
  Home: -1e9,
  End: 1e9,
};
const LEAST_DRAG_PX = 8;

/**
 * Draws its `spec`, which has:
 *   count, margin     the number of items, and the room for the axes
 *   plot(edges)       gives `shapes`, `nearest(x, y)`, `anchor(index)` and `highlight(from, to)`
 *   tip(index)        describes an item
 *   open(index)       optional: for a click, Enter, or a second tap
 *   zoom(from, to)    optional: for a drag across items
 *   chosen            optional: the item from which the keys start. Given, even as null, it says
 *                     that opening only chooses an item, so the first tap does that
 */
class Chart extends HTMLElement {
  #spec;
  #plot;
  #index = null;
  #press = null; // where the pointer went down, and whether that tap opens the item
  #sizes = new ResizeObserver(() => this.#draw());

  constructor() {
    super();
    this.onpointerdown = (event) => this.#onPointerDown(event);
    this.onpointermove = (event) => this.#onPointerMove(event);
    this.onpointerup = (event) => this.#onPointerUp(event);
    this.onpointerleave = ({ pointerType }) => pointerType !== "touch" && this.#pick(null);
    this.onpointercancel = () => (this.#press = null);
    this.onblur = () => this.#pick(null);
    this.onkeydown = (event) => this.#onKey(event);
  }

  connectedCallback() {
    this.#sizes.observe(this);
  }

  disconnectedCallback() {
    this.#sizes.disconnect();
  }

  set spec(spec) {
    this.#spec = spec;
    this.#draw();
  }

  #draw() {
    const { clientWidth: width, clientHeight: height } = this;
    if (!width) return;
    const { left, right, top, bottom } = this.#spec.margin;
    this.#plot = this.#spec.plot({ left, top, right: width - right, bottom: height - bottom });
    const layers = [h("g", {}, this.#plot.shapes), h("g.picked")];
    render(this, h("svg", { width, height, "aria-hidden": true }, layers));
    // An open tooltip gets the new figures, and one that was closed stays closed.
    if (this.#index >= this.#spec.count) this.#pick(null);
    else if (this.#index !== null) this.#pick(this.#index, isTipShown());
  }

  #itemAt({ clientX, clientY }) {
    const { left, top } = this.getBoundingClientRect();
    return this.#plot.nearest(clientX - left, clientY - top);
  }

  #isDragging({ clientX }) {
    return this.#spec.zoom && this.#press && Math.abs(clientX - this.#press.x) >= LEAST_DRAG_PX;
  }

  #onPointerDown(event) {
    const index = this.#itemAt(event);
    if (index === null || event.button) return;
    // A finger has no hover, so its first tap reads a bar and its second opens it.
    const opens = event.pointerType !== "touch" || index === this.#index || "chosen" in this.#spec;
    this.#press = { x: event.clientX, index, opens };
    this.setPointerCapture(event.pointerId);
    this.#pick(index);
  }

  #onPointerMove(event) {
    const index = this.#itemAt(event);
    if (!this.#isDragging(event)) return index !== this.#index && this.#pick(index);
    hideTip();
    this.#index = index ?? this.#index;
    this.#highlight(...ordered(this.#press.index, this.#index));
  }

  #onPointerUp(event) {
    const [press, dragged] = [this.#press, this.#isDragging(event)];
    this.#press = null;
    if (dragged) {
      const range = ordered(press.index, this.#index ?? press.index);
      this.#pick(null);
      this.#spec.zoom(...range);
    } else if (press?.opens) this.#open();
  }

  #onKey(event) {
    if (event.key === "Enter") this.#open();
    if (!(event.key in STEPS) || event.altKey || event.metaKey) return;
    event.preventDefault();
    const [step, last] = [STEPS[event.key], this.#spec.count - 1];
    const from = this.#index ?? this.#spec.chosen ?? (step > 0 ? -1 : last + 1);
    this.#pick(Math.max(0, Math.min(from + step, last)));
  }

  #highlight(from, to = from) {
    render(this.querySelector(".picked"), from !== null && this.#plot.highlight(from, to));
  }

  #pick(index, withTip = true) {
    this.#index = index;
    this.#highlight(index);
    this.style.cursor = index !== null && this.#spec.open ? "pointer" : "";
    if (index === null) return hideTip();
    const { left, top } = this.getBoundingClientRect();
    const [x, y] = this.#plot.anchor(index);
    if (withTip) showTip(this.#spec.tip(index), left + x, top + y);
  }

  #open() {
    const index = this.#index;
    if (index === null || !this.#spec.open) return;
    this.#pick(null);
    this.#spec.open(index);
  }
}
customElements.define("token-chart", Chart);

const ordered = (a, b) => [Math.min(a, b), Math.max(a, b)];

/** Describes a chart. `kind` is its CSS class. */
export const chart = (kind, label, spec) =>
  h("token-chart", {
    class: kind,
    tabindex: 0,
    role: "application",
    "aria-roledescription": "chart",
    "aria-label": `${label}. The arrow keys read it.`,
    spec,
  });
