// What the charts share: they fit their box, and the pointer or the arrow keys pick an item.

import { h, render } from "../dom.js";
import { hideTip, showTip } from "../tooltip.js";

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

/**
 * `spec.plot(edges)` gives the `shapes`, `nearest(x, y)`, `anchor(index)` and
 * `highlight(index)` of `spec.count` items. `spec.tip(index)` describes one; `spec.open` opens it.
 */
class Chart extends HTMLElement {
  #spec;
  #plot;
  #index = null;
  #sizes = new ResizeObserver(() => this.#draw());

  constructor() {
    super();
    this.onpointermove = this.onpointerdown = (event) => {
      const { left, top } = this.getBoundingClientRect();
      this.#pick(this.#plot.nearest(event.clientX - left, event.clientY - top));
    };
    this.onmouseleave = this.onblur = () => this.#pick(null);
    // A finger has no hover, so its tap only reads.
    this.onclick = (event) => event.pointerType !== "touch" && this.#open();
    this.onkeydown = (event) => {
      const last = this.#spec.count - 1;
      if (event.key === "Enter") this.#open();
      if (!(event.key in STEPS) || event.altKey || event.metaKey) return;
      event.preventDefault();
      const step = STEPS[event.key];
      const from = this.#index ?? (step > 0 ? -1 : last + 1);
      this.#pick(Math.max(0, Math.min(from + step, last)));
    };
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
    render(
      this,
      h(
        "svg",
        { width, height, "aria-hidden": true },
        h("g", {}, this.#plot.shapes),
        h("g.picked"),
      ),
    );
    if (this.#index !== null) this.#pick(this.#index < this.#spec.count ? this.#index : null);
  }

  #pick(index) {
    this.#index = index;
    render(this.querySelector(".picked"), index !== null && this.#plot.highlight(index));
    this.style.cursor = index !== null && this.#spec.open ? "pointer" : "";
    if (index === null) return hideTip();
    const { left, top } = this.getBoundingClientRect();
    const [x, y] = this.#plot.anchor(index);
    showTip(this.#spec.tip(index), left + x, top + y);
  }

  #open() {
    const index = this.#index;
    if (index === null || !this.#spec.open) return;
    this.#pick(null);
    this.#spec.open(index);
  }
}
customElements.define("token-chart", Chart);

export function chart(kind, label, spec) {
  const about = { role: "application", "aria-roledescription": "chart" };
  return h("token-chart", {
    class: kind,
    tabindex: 0,
    ...about,
    "aria-label": `${label}. The arrow keys read it.`,
    spec,
  });
}

export const gridLine = (left, right, y, text) => [
  h("path.grid", { d: `M${left} ${Math.round(y) + 0.5}H${right}` }),
  h("text", { x: left - 8, y: y + 4, "text-anchor": "end" }, text),
];
