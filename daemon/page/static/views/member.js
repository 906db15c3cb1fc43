// What a Run and a session have in common.

import { h } from "../dom.js";
import { compact, moment, percent, share } from "../format.js";
import { card, tile, tiles } from "../parts.js";
import { link } from "../place.js";
import { about, badge, figure, lacking, markOf } from "../quality.js";
import { table } from "../table.js";
import { reasonLabel } from "./attribution.js";

export const startOf = (member) => member.startedAt ?? member.firstBucketAt;
export const cacheHitRate = (member) =>
  share(member.cacheRead, member.cacheRead + member.uncachedInput);
export const activeMark = (member) => member.activeAtSnapshot && h("span.tag.active", {}, "active");

export function measure(member, name, all, spelled) {
  const isRate = name === "cacheHitRate";
  const value = isRate ? cacheHitRate(member) : { ...member, ...member.context }[name];
  // A flag on sessions covers all those of a runtime, and `unsupported` only those with a gap.
  const concerns = (flag) => !(flag.appliesTo && flag.state === "unsupported" && value != null);
  const own = about(all, isRate ? "cacheRead" : name).filter(concerns);
  const flags =
    value != null
      ? own
      : [own, about(all, "input"), lacking("It has no calls of its own.")].find(
          (each) => each.length,
        );
  return figure(value, {
    name,
    flags,
    spelled,
    format: isRate ? percent : compact,
    mark: markOf(name, member),
  });
}

export function memberHeading(member, flags, ...actions) {
  const facts = [
    member.runRef ? ["Run ", h("code", {}, member.runRef)] : "Session with no launch",
    [member.runtime, ...(member.versions ?? [])].join(" "),
    [member.models.join(", ") || "unknown model", badge(about(flags, "models"), false)],
    [
      `started ${moment(startOf(member))}`,
      badge(about(flags, "activeAtSnapshot"), false),
    ],
  ];
  return h(
    "div.heading",
    {},
    h(
      "div",
      {},
      link({ view: "runs" }, { class: "back" }, "← Runs and sessions"),
      h("h1", {}, h("span", {}, member.agent), activeMark(member)),
      h(
        "p.details",
        {},
        facts.map((fact) => h("span", {}, fact)),
      ),
    ),
    actions,
  );
}

export function memberTiles(member, flags) {
  const large = (name) => measure(member, name, flags, true);
  const small = (name, words) => [measure(member, name, flags), ` ${words}`];
  return tiles(
    tile(member.runRef ? "Root input" : "Input", large("input"), [small("output", "output")]),
    tile("Calls", large("invocations"), [small("averageInputPerInvocation", "input per call")]),
    tile("Cache hit rate", large("cacheHitRate"), [
      small("cacheRead", "cached"),
      small("uncachedInput", "uncached"),
    ]),
    tile("Input from your setup", large("controllableExposure"), [
      "An estimate",
      small("controllable", "tokens loaded"),
    ]),
  );
}

export function sideUsageCard(member, flags) {
  const columns = [
    { id: "reason", title: "Origin", text: true, cell: (row) => reasonLabel(row.reason) },
    ...Object.entries({ input: "Input", output: "Output" }).map(([id, title]) => ({
      id,
      title,
      cell: (row) => figure(row[id], { mark: markOf(id, row) }),
    })),
  ];
  return card(
    {
      id: "side",
      title: ["Side usage", badge(about(flags, "sideUsage"))],
      note: "Tied to it, but not in the figures above.",
    },
    member.sideUsage.length
      ? table({ id: "sideSort", label: "Side usage", columns, rows: member.sideUsage })
      : h("p.muted", {}, "No sub-agent, compaction or background call is in its log."),
  );
}
