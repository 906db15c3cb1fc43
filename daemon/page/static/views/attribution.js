// Root input against unattributed input, and the reasons for the latter.

import { h } from "../dom.js";
import { capitalized, moment, percent, share } from "../format.js";
import { card, caveat, meter } from "../parts.js";
import { link } from "../place.js";
import { about, figure, lacking, markOf } from "../quality.js";
import { status } from "../status.js";
import { swatch } from "../tooltip.js";
import { differences, isDisabled, summaryFlags } from "./detail.js";

export const reasonLabel = (reason) => capitalized(status.labels.reasons[reason]);

export function attributionCard(analysis, place) {
  const {
    totalObservedInput: total,
    rootRuntimeInput: root,
    unattributedUsage: rest,
  } = analysis.summary;
  const all = summaryFlags(analysis);
  const line = (kind, label, value, name) => {
    const own = about(all, name);
    const flags =
      value == null && !own.length ? lacking("No usage was found in this window.") : own;
    const mark =
      name === "unattributedUsage" ? markOf("input", rest) : markOf(name, analysis.summary);
    const part = share(value, total);
    const shown = figure(value, { name, flags: name ? flags : [], mark, spelled: value == null });
    return h(
      "div",
      { class: kind },
      h("dt", {}, label),
      h("dd", {}, shown),
      h("dd.muted", {}, part != null && percent(part)),
    );
  };
  const next = isDisabled(analysis)
    ? link({ view: "collection" }, { class: "button" }, "Turn on detailed collection")
    : root === 0 &&
      caveat("No launch was recorded. `agentteam token setup RUNTIME` records every one.");
  return card(
    {
      title: "Root and unattributed",
      note: `Input since ${moment(analysis.scope.since)}`,
      id: "attribution",
    },
    h("div.thick", {}, meter([share(root, total), "root"], [share(rest.input, total), "other"])),
    h(
      "dl.shares",
      {},
      line("", [swatch("root"), "Root calls of Runs"], root, "rootRuntimeInput"),
      line("", [swatch("other"), "Unattributed"], rest.input, "unattributedUsage"),
      rest.byReason.map((each) => line("reason", reasonLabel(each.reason), each.input)),
      line("sum", "Total observed", total, "totalObservedInput"),
    ),
    next,
    caveat(differences(place, "It is")),
  );
}
