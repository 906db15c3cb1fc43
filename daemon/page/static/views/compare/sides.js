// Draws the two sides of a comparison, and the buttons that choose them from a list.

import { button } from "../../components/controls.js";
import { swatch } from "../../components/meters.js";
import { h } from "../../core/dom.js";
import { attempt, report } from "../../daemon/api.js";
import { go, here } from "../../navigation/place.js";

export const SIDES = {
  baseline: { title: "Baseline", meaning: "before the change" },
  candidate: { title: "Candidate", meaning: "after it" },
};

const sideTitle = (side) => [swatch(side), h("b", {}, SIDES[side].title)];

/** Describes one side. `tag` is its element, and `content` says what was chosen, or how to. */
export const sideBox = (tag, side, props, ...content) =>
  h(
    `${tag}.side`,
    { id: side, ...props },
    h("span.name", {}, sideTitle(side), h("span.note", {}, SIDES[side].meaning)),
    content,
  );

export const refsAt = ({ baseline, candidate }) => ({ baseline, candidate });
export const swapRefs = ({ baseline, candidate }) =>
  go({ baseline: candidate, candidate: baseline });

/** Returns a table's column with a button for each side. `refOf` gives a row's ref. */
export function pickColumn(refOf) {
  const pick = (side, ref) => {
    const place = here();
    const other = side === "baseline" ? "candidate" : "baseline";
    const chosen = place[side] === ref ? null : ref;
    go({ [side]: chosen, [other]: place[other] === ref ? null : place[other] }, { replace: true });
    if (chosen && here()[other]) document.querySelector("main").focus(); // the result is at the top
  };
  const sideButton = (side, ref) =>
    button(
      {
        class: `pill ${side}`,
        "aria-pressed": here()[side] === ref,
        onclick: () => pick(side, ref),
      },
      SIDES[side].title,
    );
  const cell = (row) =>
    refOf(row) &&
    h(
      "span.picks",
      {},
      Object.keys(SIDES).map((side) => sideButton(side, refOf(row))),
    );
  return { id: "pick", title: "Choose as", text: true, unsorted: true, cell };
}

/** Asks for a comparison. The daemon's refusal of it is a `problem`, and not the view's failure. */
export async function compared(request) {
  const { value, failure } = await attempt(report("comparison", request));
  if (failure && failure.status !== 400) throw failure;
  return { comparison: value, problem: failure?.message };
}
