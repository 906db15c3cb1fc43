// Runs and sessions: which made many calls, and which made large ones.

import { scatter } from "../charts/scatter.js";
import { COLOURS, OTHER, coloursOf } from "../colours.js";
import { h } from "../dom.js";
import { compact, counted, moment, whole } from "../format.js";
import { card, caveat, choices, legend, notice } from "../parts.js";
import { go, link } from "../place.js";
import { about, badge, qualityCard } from "../quality.js";
import { status } from "../status.js";
import { table } from "../table.js";
import { swatch, tipRow } from "../tooltip.js";
import { switchCard } from "./collection.js";
import {
  differences,
  isDisabled,
  loadDetail,
  memberFlags,
  offCaveat,
  sameAnalysis,
} from "./detail.js";
import { activeMark, cacheHitRate, measure, startOf } from "./member.js";

export const title = "Runs and sessions";
export const tab = "runs";
export const ranged = true;
export const load = loadDetail;

const placeOf = (member) =>
  member.runRef
    ? { view: "run", run: member.runRef }
    : { view: "session", session: member.sessionRef };
const kindOf = (member) => (member.runRef ? "Run" : "Session");

export function draw(analysis, place) {
  if (isDisabled(analysis)) return switchCard("Runs and sessions need detailed collection");
  const passes = (each) =>
    (!place.runtime || each.runtime === place.runtime) &&
    (!place.model || each.models.includes(place.model));
  const [runs, sessions] = [analysis.runs.filter(passes), analysis.sessions.filter(passes)];
  const members = [...runs, ...sessions];
  const scope = caveat(differences(place, "The summary is"));
  if (!members.length) {
    const text =
      "Widen the range or clear the filters, or start a runtime with `agentteam token run -- claude`.";
    return [
      offCaveat(analysis),
      scope,
      notice("empty", "No Runs or sessions here", text),
      qualityCard(analysis.dataQuality),
    ];
  }
  const agents = analysis.agents
    .map((each) => each.agent)
    .filter((name) => members.some((each) => each.agent === name));
  const colourOf = coloursOf("agent", agents);
  const lists = new Map(Object.entries({ all: members, runs, sessions }));
  const kind = lists.has(place.kind) ? place.kind : "all";
  const kinds = {
    all: "All",
    runs: `Runs (${whole(runs.length)})`,
    sessions: `Sessions (${whole(sessions.length)})`,
  };
  return [
    offCaveat(analysis),
    scope,
    h("p.headline", {}, analysis.headline),
    plotCard(lists.get(kind), agents, colourOf),
    card(
      {
        id: "members",
        title: ["Runs and sessions", badge(about(analysis.dataQuality, "runs", "sessions"))],
        note: "A Run is one recorded launch; a session is usage with no launch. Side usage is not in these figures.",
        actions: choices("Kind", kinds, kind, (chosen) => go({ kind: chosen })),
      },
      table({
        id: "sort",
        label: title,
        columns: columns(analysis, colourOf),
        rows: lists.get(kind),
        order: "-input",
      }),
    ),
    qualityCard(analysis.dataQuality),
    sameAnalysis(place),
  ];
}

function plotCard(members, agents, colourOf) {
  const plotted = members
    .filter((each) => each.invocations && each.averageInputPerInvocation)
    .sort((a, b) => a.invocations - b.invocations);
  const uncounted = members.filter((each) => each.input && !each.invocations);
  const unseen = compact(uncounted.reduce((sum, each) => sum + each.input, 0));
  const { manyCalls: many, largeCall: large } = status;
  const tip = (index) => {
    const each = plotted[index];
    return [
      h("h3", {}, each.agent),
      h("p.muted", {}, `${kindOf(each)} · ${each.runtime} · ${moment(startOf(each))}`),
      tipRow("Calls", whole(each.invocations)),
      tipRow("Input per call", compact(each.averageInputPerInvocation)),
      tipRow("Input", compact(each.input)),
    ];
  };
  const points = plotted.map((each) => ({
    calls: each.invocations,
    size: each.averageInputPerInvocation,
    colour: colourOf(each.agent),
    hollow: !each.runRef,
  }));
  const keys = [
    ...agents.slice(0, COLOURS).map((name) => ({ name, colour: colourOf(name) })),
    ...(agents.length > COLOURS
      ? [{ name: counted(agents.length - COLOURS, "other"), colour: OTHER }]
      : []),
    { name: "Run", colour: "filled" },
    { name: "Session", colour: "hollow" },
  ];
  const note = `Shaded: ${many} calls or more, and ${compact(large)} input per call or more.`;
  return card(
    { title: "Many calls, or large ones?", note, id: "plot" },
    points.length
      ? [
          scatter("Calls against input per call", {
            points,
            many,
            large,
            tip,
            open: (index) => go(placeOf(plotted[index])),
          }),
          legend(keys),
        ]
      : h("p.muted", {}, "There are no counted calls to plot."),
    uncounted.length > 0 &&
      caveat(
        `Not plotted: ${whole(uncounted.length)} with ${unseen} of input, whose calls have no ids and cannot be counted.`,
      ),
  );
}

function columns(analysis, colourOf) {
  const measured = (id, heading, more) => ({
    id,
    title: heading,
    cell: (row) => measure(row, id, memberFlags(analysis, row)),
    ...more,
  });
  const name = (row) =>
    h(
      "span.name",
      {},
      swatch(colourOf(row.agent)),
      link(placeOf(row), {}, row.agent),
      activeMark(row),
    );
  return [
    { id: "agent", title: "Agent", text: true, cell: name },
    measured("input", "Input"),
    measured("invocations", "Calls"),
    measured("averageInputPerInvocation", "Per call"),
    measured("cacheHitRate", "Cached", { value: cacheHitRate }),
    measured("output", "Output"),
    {
      id: "started",
      title: "Started",
      text: true,
      value: startOf,
      cell: (row) => moment(startOf(row)),
    },
    {
      id: "kind",
      title: "Kind",
      text: true,
      value: kindOf,
      cell: (row) => h("span.tag", {}, kindOf(row)),
    },
    {
      id: "runtime",
      title: "Runtime",
      text: true,
      cell: (row) => h("span.clipped", {}, row.runtime),
    },
    {
      id: "models",
      title: "Model",
      text: true,
      value: (row) => row.models[0],
      cell: (row) =>
        h(
          "span.clipped.muted",
          { title: row.models.join(", ") },
          row.models.join(", ") || "unknown",
        ),
    },
  ];
}
