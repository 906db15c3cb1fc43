// The form that declares what a Run was, and saves its portable report.

import { Failure, send } from "../api.js";
import { h, render } from "../dom.js";
import { prose } from "../parts.js";

const dialog = document.getElementById("export");
const TEXTS = {
  case: ["Case", "Your name for the experiment"],
  changedVariable: ["Changed variable", "The one block, or prefix of ids, that you changed"],
  workspace: ["Workspace", "The repository's revision before the change"],
  tools: ["Tools", "Your name for the tools and permissions in force"],
};
const CHOICES = {
  cacheState: ["Cache state", "When the Run began", ["", "cold", "warm", "unknown"]],
  outcome: ["Outcome", "Whether the task was done", ["unknown", "success", "failure"]],
};

export function openExport(analysis) {
  draw(analysis);
  dialog.showModal();
}

function draw(analysis, problem) {
  const { runRef } = analysis.scope;
  const field = (name, label, hint, control) =>
    h(
      "div.field",
      {},
      h("label", { for: name }, label),
      control,
      h("span.note", { id: `${name}-hint` }, hint),
    );
  const named = (name) => ({ name, id: name, "aria-describedby": `${name}-hint` });
  // The texts stay for the other side of a comparison. The choices are facts about one Run.
  const text = ([name, [label, hint]]) =>
    field(
      name,
      label,
      hint,
      h("input", {
        ...named(name),
        autocomplete: "off",
        list: name === "changedVariable" && "blocks",
      }),
    );
  const choice = ([name, [label, hint, values]]) =>
    field(
      name,
      label,
      hint,
      h(
        "select",
        { ...named(name), key: runRef },
        values.map((value) => h("option", { value }, value || "as measured")),
      ),
    );
  const controllable = analysis.ledger.blocks.filter((block) => block.class === "controllable");
  const onsubmit = (event) => {
    event.preventDefault();
    save(analysis, new FormData(event.target));
  };
  render(
    dialog,
    h(
      "form",
      { onsubmit },
      h("h2", { id: "export-title" }, "Export this Run"),
      h(
        "p.muted",
        {},
        "The file holds only aggregates and fingerprints, and free text is hashed. For a controlled comparison, declare the changed variable and the outcome. What you leave out is taken from the Run.",
      ),
      Object.entries(TEXTS).map(text),
      h("div.pair", {}, Object.entries(CHOICES).map(choice)),
      h(
        "datalist",
        { id: "blocks" },
        controllable.map((block) => h("option", { value: block.id })),
      ),
      problem && h("p.message", { role: "alert" }, prose(problem)),
      h(
        "div.actions",
        {},
        h("button.button", { type: "button", onclick: () => dialog.close() }, "Cancel"),
        h("button.button.primary", { type: "submit" }, "Save the report"),
      ),
    ),
  );
}

async function save(analysis, form) {
  const run = analysis.scope.runRef;
  const declarations = Object.fromEntries([...form].filter(([, value]) => value.trim()));
  try {
    const content = await send("export", { run, declarations });
    const href = URL.createObjectURL(new Blob([content], { type: "application/json" }));
    Object.assign(document.createElement("a"), { href, download: `agentteam-${run}.json` }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
    dialog.close();
  } catch (error) {
    if (!(error instanceof Failure)) throw error;
    const worded = error.message
      .replace(/ - at `\$[^`]*`$/, "")
      .replace(/`(\w+)`/, (code, name) => TEXTS[name]?.[0] ?? code);
    draw(analysis, worded);
  }
}
