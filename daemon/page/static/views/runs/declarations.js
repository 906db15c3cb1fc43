// Draws the fields in which the user declares what a Run was, for an export or a comparison.

import { select } from "../../components/controls.js";
import { h } from "../../core/dom.js";

const TEXTS = {
  changedVariable: ["Changed variable", "The one file, block or prefix of ids that you changed"],
  case: ["Case", "Your name for the experiment"],
  workspace: ["Workspace", "The repository's revision before the change"],
  tools: ["Tools", "Your name for the tools and permissions in force"],
};
const CHOICES = {
  outcome: ["Outcome", "Whether the task was done", ["unknown", "success", "failure"]],
  cacheState: ["Cache state", "When the Run began", ["", "cold", "warm", "unknown"]],
};

/** Describes the fields, which write into `values`. `form` keeps their ids apart from others'. */
export function declarationFields(form, values, suggestions = []) {
  const field = (name, [label, hint], control) => {
    const id = `${form}-${name}`;
    const props = { id, "aria-describedby": `${id}-hint` };
    return h(
      "div.field",
      {},
      h("label", { for: id }, label),
      control(props),
      h("span.note", { id: `${id}-hint` }, hint),
    );
  };
  const text = ([name, words]) =>
    field(name, words, (props) =>
      h("input", {
        ...props,
        autocomplete: "off",
        list: name === "changedVariable" && `${form}-blocks`,
        value: values[name],
        oninput: ({ target }) => (values[name] = target.value),
      }),
    );
  const choice = ([name, words]) => {
    const options = words[2].map((value) => [value, value || "as measured"]);
    return field(name, words, (props) =>
      select(props, options, values[name] ?? options[0][0], (value) => (values[name] = value)),
    );
  };
  return h(
    "div.fields",
    {},
    Object.entries(TEXTS).map(text),
    Object.entries(CHOICES).map(choice),
    h(
      "datalist",
      { id: `${form}-blocks` },
      suggestions.map((value) => h("option", { value })),
    ),
  );
}

/** Returns the declarations that were filled in. */
export const declared = (values) =>
  Object.fromEntries(Object.entries(values).filter(([, value]) => value.trim()));

/** Rewords the daemon's refusal of a declaration, with the field's label for its JSON key. */
export const withLabels = (problem) =>
  problem
    .replace(/ - at `\$[^`]*`$/, "")
    .replace(/`(\w+)`/, (code, name) => TEXTS[name]?.[0] ?? code);
