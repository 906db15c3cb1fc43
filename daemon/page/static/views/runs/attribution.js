// Draws how a window's input divides between the Runs' own calls and all others.

import { card } from "../../components/cards.js";
import { figure, flagsOn } from "../../components/figures.js";
import { meter, swatch } from "../../components/meters.js";
import { h } from "../../core/dom.js";
import { capitalized, moment, percent, share } from "../../core/format.js";
import { about } from "../../daemon/heartbeat.js";

export const reasonLabel = (reason) => capitalized(about.labels.reasons[reason]);

export function attributionCard({ summary, scope, dataQuality }) {
  const { totalObservedInput: total, rootRuntimeInput: root, unattributedUsage: rest } = summary;
  const flags = dataQuality.filter((flag) => !flag.runRef && !flag.appliesTo);
  const line = (kind, label, row, name, field = name) =>
    h(
      "div",
      { class: kind },
      h("dt", {}, label),
      h("dd", {}, figure(row, name, { flags: flagsOn(flags, field) })),
      h("dd.muted", {}, share(row[name], total) != null && percent(row[name] / total)),
    );
  return card(
    {
      title: "In Runs, and outside them",
      note: `Input since ${moment(scope.since)}`,
      id: "attribution",
    },
    h(
      "div.thick",
      {},
      meter([share(root, total), "series-0"], [share(rest.input, total), "other"]),
    ),
    h(
      "dl.shares",
      {},
      line("", [swatch("series-0"), "Root calls of Runs"], summary, "rootRuntimeInput"),
      line("rest", [swatch("other"), "Unattributed"], rest, "input", "unattributedUsage"),
      rest.byReason.map((part) => line("reason", reasonLabel(part.reason), part, "input", null)),
      line("sum", "Total observed", summary, "totalObservedInput"),
    ),
  );
}
