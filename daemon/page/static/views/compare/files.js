// Compares two exported files. They last through a reload, but their names are never stored.

import { notice } from "../../components/cards.js";
import { clipped } from "../../components/names.js";
import { h } from "../../core/dom.js";
import { reload } from "../../core/events.js";
import { moment } from "../../core/format.js";
import { attempt } from "../../daemon/api.js";
import { link } from "../../navigation/place.js";
import { SIDES, compared, sideBox } from "./sides.js";

const STORED = "agentteam-exports";
const ENOUGH_TO_REFUSE = 2 ** 20 + 1;

// By side: `content` in base64, `about` as a comparison describes it, and perhaps `name`.
let files = JSON.parse(sessionStorage.getItem(STORED)) ?? {};
let refusal = null; // why the last file was not taken
let changes = 0;

const sent = ({ name = "The file", content }) => ({ name, content });

export const query = () => ({ changes });

export async function load() {
  const { baseline, candidate } = files;
  const result =
    baseline &&
    candidate &&
    (await compared({ files: { baseline: sent(baseline), candidate: sent(candidate) } }));
  return { files, ...result, problem: refusal ?? result?.problem };
}

export const swap = () => keep({ baseline: files.candidate, candidate: files.baseline });

export function side(name, { files: shown, hide }) {
  const file = shown[name];
  const over = (isOver) => (event) => {
    event.preventDefault();
    event.currentTarget.toggleAttribute("data-over", isOver);
  };
  const ondrop = (event) => {
    over(false)(event);
    take(name, [...event.dataTransfer.files]);
  };
  const onchange = ({ target }) => {
    take(name, [...target.files]);
    target.value = ""; // so that the same name can be chosen again
  };
  const input = {
    type: "file",
    accept: ".json,application/json",
    multiple: true,
    "aria-label": SIDES[name].title,
  };
  return sideBox(
    "label.drop",
    name,
    { class: file && "full", ondragover: over(true), ondragleave: over(false), ondrop },
    file
      ? [
          clipped((!hide && file.name) || "An exported file"),
          h("span.note", {}, described(file.about)),
        ]
      : h("span.muted", {}, "Drop an export here, or choose a file"),
    h("input", { ...input, onchange }),
  );
}

function described({ scope, startedAt, snapshotAt }) {
  const when = startedAt ? `started ${moment(startedAt)}` : `exported ${moment(snapshotAt)}`;
  return `${scope === "run" ? "One Run" : "A window"}, ${when}`;
}

export function picker({ comparison }) {
  const text =
    "Export two Runs that differ in one thing, and drop both files above. The one that ran first becomes the baseline.";
  return (
    !comparison &&
    notice(
      "empty",
      "Compare two exports",
      text,
      link({ view: "runs" }, { class: "button" }, "Pick a Run to export"),
    )
  );
}

function keep(pair, problem = null) {
  [files, refusal] = [pair, problem];
  changes += 1;
  sessionStorage.setItem(
    STORED,
    JSON.stringify(files, (key, value) => (key === "name" ? undefined : value)),
  );
  reload();
}

async function take(name, chosen) {
  if (!chosen.length) return;
  if (chosen.length > 2)
    return keep(files, `That was ${chosen.length} files; a comparison takes two.`);
  const { value, failure } = await attempt(checked(name, chosen));
  keep(value?.pair ?? files, failure?.message ?? value.problem);
}

/** Returns the `pair` that results from taking one or two files, or the `problem` with them. */
async function checked(name, chosen) {
  const taken = [];
  for (const file of chosen) {
    const content = await read(file);
    if (content === null) return { problem: "That is a folder, or a file that cannot be read." };
    // Comparing a file with itself checks it at once, and says what it is.
    const one = { name: file.name, content };
    const { comparison, problem } = await compared({ files: { baseline: one, candidate: one } });
    if (problem) return { problem };
    taken.push({ ...one, about: comparison.baseline });
  }
  if (taken.length === 1) return { pair: { ...files, [name]: taken[0] } };
  const [first, second] = taken;
  const { comparison, problem } = await compared({
    files: { baseline: sent(first), candidate: sent(second), oldestFirst: true },
  });
  if (problem) return { problem };
  const isInOrder = ["startedAt", "snapshotAt"].every(
    (key) => comparison.baseline[key] === first.about[key],
  );
  return {
    pair: isInOrder
      ? { baseline: first, candidate: second }
      : { baseline: second, candidate: first },
  };
}

function read(file) {
  return new Promise((resolve) => {
    const reader = new FileReader();
    reader.onload = () => resolve(reader.result.split(",")[1] ?? "");
    reader.onerror = () => resolve(null);
    reader.readAsDataURL(file.slice(0, ENOUGH_TO_REFUSE));
  });
}

// A file that misses its target must not replace the page.
for (const kind of ["dragover", "drop"]) {
  addEventListener(
    kind,
    (event) => event.dataTransfer.types.includes("Files") && event.preventDefault(),
  );
}
