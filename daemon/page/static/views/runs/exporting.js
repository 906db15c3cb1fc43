// Shows the form that declares what a Run was, and saves its portable report.

import { message } from "../../components/cards.js";
import { button } from "../../components/controls.js";
import { h, render } from "../../core/dom.js";
import { attempt, send } from "../../daemon/api.js";
import { declarationFields, declared, withLabels } from "./declarations.js";

const dialog = document.getElementById("export");
const values = {};
let lastRun;

addEventListener("popstate", () => dialog.close());

export function openExport(analysis) {
  // The texts stay for the other side of a comparison. The choices are facts about one Run.
  if (lastRun !== analysis.scope.runRef)
    Object.assign(values, { outcome: "unknown", cacheState: "" });
  lastRun = analysis.scope.runRef;
  render(dialog);
  draw(analysis);
  dialog.showModal();
}

function draw(analysis, problem) {
  const yours = analysis.ledger.blocks.filter((block) => block.class === "controllable");
  const onsubmit = (event) => {
    event.preventDefault();
    save(analysis);
  };
  const text =
    "The file holds only aggregates and fingerprints, and free text is hashed. For a controlled " +
    "comparison, declare the changed variable and the outcome. What you leave out is taken from the Run.";
  render(
    dialog,
    h(
      "form",
      { onsubmit },
      h("h2", { id: "export-title" }, "Export this Run"),
      h("p.muted", {}, text),
      declarationFields(
        "export",
        values,
        yours.map((block) => block.id),
      ),
      message(problem, { role: "alert" }),
      h(
        "div.actions",
        {},
        button({ class: "button", onclick: () => dialog.close() }, "Cancel"),
        button({ class: "button primary", type: "submit" }, "Save the report"),
      ),
    ),
  );
}

async function save(analysis) {
  const run = analysis.scope.runRef;
  const { value, failure } = await attempt(send("export", { run, declarations: declared(values) }));
  if (failure) return draw(analysis, withLabels(failure.message));
  const href = URL.createObjectURL(new Blob([value], { type: "application/json" }));
  Object.assign(document.createElement("a"), { href, download: `agentteam-${run}.json` }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
  dialog.close();
}
