// Compares two Runs of the last seven days, under one set of declarations.

import { card, nothing } from "../../components/cards.js";
import { button } from "../../components/controls.js";
import { clipped } from "../../components/names.js";
import { h } from "../../core/dom.js";
import { reload } from "../../core/events.js";
import { moment } from "../../core/format.js";
import { report } from "../../daemon/api.js";
import { link } from "../../navigation/place.js";
import { declarationFields, declared, withLabels } from "../runs/declarations.js";
import { placeOfRun, runTable } from "../runs/table.js";
import { compared, pickColumn, refsAt, sideBox } from "./sides.js";

export { swapRefs as swap } from "./sides.js";

// Declarations are the user's own text, so they stay in memory.
const typed = {};
let declarations = {};

export const query = refsAt;

export async function load({ baseline, candidate, hide }) {
  const [analysis, result] = await Promise.all([
    report("analyze", { window: "7d" }),
    baseline &&
      candidate &&
      compared({ runs: { refs: [baseline, candidate], declarations, names: !hide } }),
  ]);
  return { analysis, ...result, problem: result?.problem && withLabels(result.problem) };
}

export function side(name, data) {
  const run = data.analysis.runs.find(({ runRef }) => runRef === data[name]);
  const content = run
    ? [
        h("span.name", {}, link(placeOfRun(run), {}, clipped(run.agent))),
        h("span.note", {}, `${run.runtime} · started ${moment(run.startedAt)}`),
      ]
    : h("span.muted", {}, "Choose a Run below");
  return sideBox("div", name, {}, content);
}

export function picker({ analysis, baseline, candidate, hide }) {
  const none = "There are none in the last seven days. Start each side with `agentteam token run`.";
  return [
    baseline && candidate && !hide && declarationsCard(),
    card(
      { id: "picker", title: "Runs" },
      analysis.runs.length
        ? runTable(analysis, { id: "sort", length: 15, actions: pickColumn((run) => run.runRef) })
        : nothing(none),
    ),
  ];
}

function declarationsCard() {
  const onsubmit = (event) => {
    event.preventDefault();
    declarations = declared(typed);
    reload();
    document.querySelector("main").focus(); // the result is at the top
  };
  const note =
    "For a controlled comparison, declare the changed variable and the outcome. The rest is taken from the Runs.";
  return card(
    { id: "declarations", title: "What did you change?", note },
    h(
      "form",
      { onsubmit },
      declarationFields("compare", typed),
      button({ class: "button primary", type: "submit" }, "Compare again"),
    ),
  );
}
