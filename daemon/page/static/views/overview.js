// Totals and cost over the range, and who used them.

import { report } from "../api.js";
import { sparkline } from "../charts/bars.js";
import { coloursOf } from "../colours.js";
import { h } from "../dom.js";
import { compact, money, percent, share } from "../format.js";
import { card, meter, notice, sameAs, tile, tiles } from "../parts.js";
import { extent, periodFor, slotsOf, startOf, usageRange } from "../periods.js";
import { FILTERS, link } from "../place.js";
import { about, figure, markOf, qualityCard } from "../quality.js";
import { table } from "../table.js";
import { swatch } from "../tooltip.js";
import { attributionCard } from "./attribution.js";
import { loadDetail } from "./detail.js";
import { GROUPS, timelineCard } from "./timeline.js";

export const title = "Overview";
export const tab = "overview";
export const ranged = true;

// The fields whose flags bear on each figure.
const CONCERNS = {
  total: ["input", "output"],
  input: ["input"],
  output: ["output"],
  costUsd: ["costUsd"],
  cacheHitRate: ["cacheRead"],
  cacheRead: ["cacheRead"],
  uncachedInput: ["uncachedInput"],
  calls: ["calls"],
  inputPerCall: ["calls"],
};
const FORMATS = { costUsd: money, cacheHitRate: percent };

function concerning(flags, name) {
  // Tokens that are missing are missing from the cost too.
  const missing =
    name === "costUsd" ? about(flags, "output").filter((flag) => flag.state === "limited") : [];
  return [...about(flags, ...CONCERNS[name]), ...missing];
}

export async function load(place) {
  const by = Object.hasOwn(GROUPS, place.by) ? place.by : "agent";
  const request = {
    ...usageRange(place),
    agent: place.agent,
    runtime: place.runtime,
    model: place.model,
  };
  const usage = (...keys) => report("usage", { ...request, by: keys });
  const [groups, analysis] = await Promise.all([usage(by), loadDetail(place)]);
  const first = groups.since ? null : (await usage("day")).rows[0]?.day;
  const period = periodFor(extent(groups, first));
  const [course, stacks] = await Promise.all([usage(period), usage(period, by)]);
  return { request, by, period, groups, course, stacks, analysis };
}

export function draw({ request, by, period, groups, course, stacks, analysis }, place) {
  if (!groups.rows.length) return [emptyNotice(place), qualityCard(groups.dataQuality)];
  const ranked = groups.rows.toSorted((a, b) => b.total - a.total).map((row) => row[by]);
  const colourOf = coloursOf(by, ranked);
  const slots = slotsOf(course, period);
  return [
    totals(groups, course, period, slots),
    timelineCard({ by, period, slots, ranked, colourOf, course, stacks, show: place.show }),
    h("div.split", {}, breakdown(groups, by, colourOf), attributionCard(analysis, place)),
    qualityCard(groups.dataQuality),
    sameAs("usage", { by: `${period},${by}`, ...request }),
  ];
}

function emptyNotice(place) {
  const everything = {
    range: "all",
    since: null,
    until: null,
    agent: null,
    runtime: null,
    model: null,
  };
  const narrowed = Object.keys(everything).some(
    (name) => (place[name] ?? null) !== everything[name],
  );
  const text =
    "Work with Claude Code, Codex, OpenCode or Kimi, and it appears here as you do. " +
    "`agentteam token doctor` says which logs were found.";
  const widen = narrowed && link(everything, { class: "button" }, "Show all history");
  return notice("empty", narrowed ? "No usage in this selection" : "No usage yet", text, widen);
}

function totals({ totals: values, dataQuality }, course, period, slots) {
  const rows = new Map(course.rows.map((row) => [startOf(row[period]), row]));
  const spark = (name, highest) =>
    sparkline(
      slots.map((at) => rows.get(at)?.[name] ?? null),
      highest,
    );
  const flagsOf = (name) => concerning(dataQuality, name);
  const small = (name) => figure(values[name], { name, mark: markOf(name, values) });
  const large = (name) => {
    const flags = flagsOf(name);
    return figure(values[name], {
      name,
      flags,
      format: FORMATS[name],
      mark: markOf(name, values),
      spelled: true,
    });
  };
  return tiles(
    tile(
      "Tokens",
      large("total"),
      [
        [small("input"), " input"],
        [small("output"), " output"],
      ],
      spark("total"),
    ),
    tile("Cost", large("costUsd"), ["at API prices"], spark("costUsd")),
    tile(
      "Cache hit rate",
      large("cacheHitRate"),
      [
        [small("cacheRead"), " cached"],
        [small("uncachedInput"), " uncached"],
      ],
      spark("cacheHitRate", 1),
    ),
    tile("Calls", large("calls"), [[small("inputPerCall"), " input per call"]], spark("calls")),
  );
}

function breakdown({ rows, totals: all, dataQuality }, by, colourOf) {
  const column = (id, heading) => ({
    id,
    title: heading,
    cell(row) {
      const itsOwn = (flag) => (flag[by] ?? row[by]) === row[by];
      const doubted = row[id] == null || row.limited.includes(id);
      const flags = doubted ? concerning(dataQuality, id).filter(itsOwn) : [];
      return figure(row[id], {
        name: id,
        flags,
        format: FORMATS[id] ?? compact,
        mark: markOf(id, row),
      });
    },
  });
  const name = (row) =>
    by in FILTERS
      ? link({ [by]: row[by] }, { title: `Show only ${row[by]}` }, row[by])
      : h("span", {}, row[by]);
  const part = (row) => share(row.total, all.total);
  const columns = [
    {
      id: by,
      title: GROUPS[by],
      text: true,
      cell: (row) => h("span.name", {}, swatch(colourOf(row[by])), name(row)),
    },
    column("total", "Tokens"),
    {
      id: "share",
      title: "Share",
      value: part,
      cell: (row) =>
        h(
          "span.metered",
          {},
          meter([part(row), colourOf(row[by])]),
          figure(part(row), { format: percent }),
        ),
    },
    column("costUsd", "Cost"),
    column("cacheHitRate", "Cached"),
    column("calls", "Calls"),
    column("inputPerCall", "Per call"),
  ];
  const heading = `By ${by === "agent" ? "Agent" : by}`;
  return card(
    { title: heading, id: "breakdown" },
    table({ id: "sort", label: heading, columns, rows, order: "-total", most: 8 }),
  );
}
