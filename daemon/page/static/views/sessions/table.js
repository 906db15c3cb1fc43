// Draws a list of sessions, for every view that has one.

import { figureColumn } from "../../components/figures.js";
import { clipped, sentence } from "../../components/names.js";
import { table } from "../../components/table.js";
import { h } from "../../core/dom.js";
import { counted, moment } from "../../core/format.js";
import { link } from "../../navigation/place.js";
import { preferences } from "../../shell/preferences.js";

const TITLES = { costUsd: "Cost", input: "Input", output: "Output", calls: "Calls" };

export const titleOf = ({ title }) =>
  title || (preferences.hideText ? "Title hidden" : "Untitled session");

/** Describes a session's title as a link to it. The row for usage that no log shows has none. */
export const sessionLink = (session) =>
  session.id
    ? link({ view: "session", session: session.id }, {}, sentence(titleOf(session)))
    : sentence(session.title);

/** Describes the line under a title: the project, the branch, the start and the sub-agents. */
export function sessionFacts({ agent, branch, startedAt, subagents }, props) {
  const known = [
    agent,
    startedAt && moment(startedAt),
    subagents > 0 && counted(subagents, "sub-agent"),
    branch,
  ];
  return h("span.note", props, sentence(known.filter(Boolean).join(" · ")));
}

const textColumn = (id, title) => ({
  id,
  title,
  text: true,
  optional: true,
  cell: (row) => row[id] && clipped(row[id]),
});
const timeColumn = (id, title) => ({
  id,
  title,
  text: true,
  optional: true,
  latestFirst: true,
  cell: (row) => row[id] && moment(row[id]),
});

/**
 * Describes the table. The first of `figures` is on every screen. A `wide` table has columns for
 * what the others say under the title. `actions` is a last column. The rest is for `table`.
 */
export function sessionTable({ figures, wide, actions, ...options }) {
  const name = (row) =>
    h("span.name.stacked", {}, sessionLink(row), sessionFacts(row, { class: wide && "narrow" }));
  // Some runtimes log no branch.
  const hasBranches = !preferences.hideText && options.rows.some((row) => row.branch);
  const columns = [
    { id: "title", title: "Session", text: true, cell: name },
    ...figures.map((id, index) => figureColumn(id, TITLES[id], { optional: index > 0 })),
    wide && textColumn("agent", "Project"),
    wide && hasBranches && textColumn("branch", "Branch"),
    wide && timeColumn("startedAt", "Started"),
    actions,
  ].filter(Boolean);
  return table({ label: "Sessions", columns, keyOf: (row) => row.id ?? "", ...options });
}
