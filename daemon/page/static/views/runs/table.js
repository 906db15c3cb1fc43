// Draws a list of Runs, for the Runs view and for choosing two to compare.

import { figure, flagsOn } from "../../components/figures.js";
import { clipped, sentence } from "../../components/names.js";
import { table } from "../../components/table.js";
import { h } from "../../core/dom.js";
import { moment } from "../../core/format.js";
import { link } from "../../navigation/place.js";

export const ACTIVE_MS = 30_000; // how soon to look again: a process can end without a log line

export const placeOfRun = (run) => ({ view: "run", run: run.runRef });
export const activeMark = (run) => run.activeAtSnapshot && h("span.tag.active", {}, "active");

/** Leaves out the flags that `analyze` has on sessions, which the page takes from `explain`. */
export const aboutRuns = (flags) =>
  flags.filter((flag) => !flag.appliesTo && flag.field !== "sessionUsage");

/** Describes one of a Run's figures, with the reasons if it is missing. */
export function runFigure({ dataQuality }, run, name) {
  const flags = dataQuality.filter((flag) => flag.runRef === run.runRef);
  return figure(run, name, { flags: run[name] == null ? flagsOn(flags, name, "input") : [] });
}

/** Describes the table. `actions` is a last column, and the rest is for `table`. */
export function runTable(analysis, { actions, ...options }) {
  const measured = (id, title, optional = true) => ({
    id,
    title,
    optional,
    cell: (run) => runFigure(analysis, run, id),
  });
  const name = (run) =>
    h(
      "span.stacked",
      {},
      h("span.name", {}, link(placeOfRun(run), {}, clipped(run.agent)), activeMark(run)),
      h("span.note", {}, sentence([moment(run.startedAt), run.runtime, ...run.models].join(" · "))),
    );
  const columns = [
    { id: "startedAt", title: "Run", text: true, latestFirst: true, cell: name },
    measured("costUsd", "Cost", false),
    measured("input", "Input", Boolean(actions)),
    measured("invocations", "Calls"),
    measured("averageInputPerInvocation", "Per call"),
    measured("output", "Output"),
    actions,
  ].filter(Boolean);
  return table({
    label: "Runs",
    columns,
    rows: analysis.runs,
    keyOf: (run) => run.runRef,
    order: "-startedAt",
    ...options,
  });
}
