// Choosing the two exports to compare.

import { Failure, ask } from "../api.js";
import { h } from "../dom.js";
import { notice, prose } from "../parts.js";
import { link, redraw } from "../place.js";
import { comparisonCards } from "./comparison.js";

export const title = "Compare";
export const tab = "compare";

const SIDES = { baseline: "Baseline", candidate: "Candidate" };
const ENOUGH_TO_REFUSE = 2 ** 20 + 1;
let files = {};
let outcome = {};

export function draw() {
  const swap = () => compare({ baseline: files.candidate, candidate: files.baseline });
  const text =
    "Export two Runs that differ in one thing, then drop the files above. `agentteam token analyze --export FILE` makes them too.";
  return [
    h(
      "div.drops",
      {},
      dropZone("baseline"),
      h("button.button", { type: "button", onclick: swap }, "Swap"),
      dropZone("candidate"),
    ),
    outcome.comparison
      ? comparisonCards(outcome.comparison)
      : outcome.problem
        ? notice(
            "trouble",
            "These files cannot be compared",
            "Choose another in place of the one that is named.",
            h("p.message", {}, prose(outcome.problem)),
          )
        : notice(
            "empty",
            "Compare two exports",
            text,
            link({ view: "runs" }, { class: "button" }, "Pick a Run to export"),
          ),
  ];
}

function dropZone(side) {
  const over = (isOver) => (event) => {
    event.preventDefault();
    event.currentTarget.toggleAttribute("data-over", isOver);
  };
  const ondrop = (event) => {
    over(false)(event);
    take(side, [...event.dataTransfer.files]);
  };
  const onchange = ({ target }) => {
    take(side, [...target.files]);
    target.value = ""; // so that the same name can be chosen again
  };
  return h(
    "label.drop",
    {
      id: side,
      class: files[side] && "full",
      ondragover: over(true),
      ondragleave: over(false),
      ondrop,
    },
    h("b", {}, SIDES[side]),
    h("span", {}, files[side]?.name ?? "Drop an export here, or choose a file"),
    h("input", {
      type: "file",
      accept: ".json,application/json",
      multiple: true,
      "aria-label": SIDES[side],
      onchange,
    }),
  );
}

/** Of two files that come together, the older is the baseline. */
async function take(side, chosen) {
  if (!chosen.length) return;
  if (chosen.length > 2) return refuse(`That was ${chosen.length} files; a comparison takes two.`);
  const [first, second] = await Promise.all(
    chosen.sort((a, b) => a.lastModified - b.lastModified).map(read),
  );
  if (!first || second === null) return refuse("That is a folder, or a file that cannot be read.");
  compare(second ? { baseline: first, candidate: second } : { ...files, [side]: first });
}

function read(file) {
  return new Promise((resolve) => {
    const reader = new FileReader();
    reader.onload = () => resolve({ name: file.name, content: reader.result.split(",")[1] ?? "" });
    reader.onerror = () => resolve(null);
    reader.readAsDataURL(file.slice(0, ENOUGH_TO_REFUSE));
  });
}

function refuse(problem) {
  outcome = { problem };
  redraw();
}

async function compare(pair) {
  files = pair;
  let result = {};
  try {
    if (pair.baseline && pair.candidate) result = { comparison: await ask("compare", pair) };
  } catch (error) {
    if (!(error instanceof Failure)) throw error;
    result = { problem: error.message };
  }
  if (files === pair) outcome = result;
  redraw();
}

// A file that misses its target must not replace the page.
for (const kind of ["dragover", "drop"]) {
  addEventListener(
    kind,
    (event) => event.dataTransfer.types.includes("Files") && event.preventDefault(),
  );
}
