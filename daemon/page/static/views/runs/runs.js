// Shows the recorded launches of the last days, and which made many calls or large ones.

import { COLOURS, OTHER, coloursOf } from "../../charts/colours.js";
import { scatter } from "../../charts/scatter.js";
import { card, caveat, columns, nothing, notice, sameAs } from "../../components/cards.js";
import { choices } from "../../components/controls.js";
import { badge, flagsOn, qualityCard } from "../../components/figures.js";
import { legend } from "../../components/meters.js";
import { tipRow } from "../../components/tooltip.js";
import { h } from "../../core/dom.js";
import { compact, counted, moment, whole } from "../../core/format.js";
import { report } from "../../daemon/api.js";
import { about, heartbeat } from "../../daemon/heartbeat.js";
import { go, link } from "../../navigation/place.js";
import { filter, loadFilterNames } from "../../shell/toolbar.js";
import { attributionCard } from "./attribution.js";
import { switchCard } from "./collection.js";
import { ACTIVE_MS, aboutRuns, placeOfRun, runTable } from "./table.js";

export const title = "Runs";
export const tab = "runs";

const WINDOWS = { "6h": "6 hours", "24h": "24 hours", "3d": "3 days", "7d": "7 days" };

export const query = ({ window = "7d", agent }) => ({ request: { window, agent } });
export const refreshAfter = ({ analysis }) =>
  analysis.runs.some((run) => run.activeAtSnapshot) && ACTIVE_MS;

/** Runs are kept for seven days, so this view has a range of its own. */
export const toolbar = (place) =>
  h(
    "div.toolbar",
    {},
    choices("Last", WINDOWS, query(place).request.window, (window) => go({ window })),
    h(
      "div.filters",
      {},
      link({ view: "collection" }, {}, `Detailed collection is ${heartbeat.collection}`),
      filter(place, "agent"),
    ),
  );

export async function load({ request }) {
  const [analysis] = await Promise.all([
    report("analyze", request),
    loadFilterNames({ since: request.window }),
  ]);
  return { request, analysis };
}

export function draw({ request, analysis }) {
  const { runs, dataQuality, collection } = analysis;
  if (!runs.length && collection === "off") return switchCard("Runs need detailed collection");
  if (!runs.length) {
    const text =
      "A Run is one recorded start of a coding agent, which can be exported and compared under " +
      "controls. Put `agentteam token run --` before the agent's command, or record every start " +
      "with `agentteam token setup`.";
    return notice("empty", "No Runs in this window", text);
  }
  const head = {
    id: "runs",
    title: [counted(runs.length, "Run"), badge(flagsOn(dataQuality, "runs"))],
    note: "Each is one recorded launch. These figures leave out its sub-agents and side calls.",
  };
  return [
    collection === "off" && caveat("Detailed collection is off, so nothing new is added here."),
    h("p.headline", {}, analysis.headline),
    card(head, runTable(analysis, { id: "sort", length: 10 })),
    columns(plotCard(analysis), attributionCard(analysis)),
    qualityCard(aboutRuns(dataQuality)),
    sameAs("analyze", request),
  ];
}

function plotCard({ runs, agents }) {
  const plotted = runs
    .filter((run) => run.invocations && run.averageInputPerInvocation)
    .sort((a, b) => a.invocations - b.invocations);
  const uncounted = runs.filter((run) => run.input && !run.invocations).length;
  const names = agents
    .map(({ agent }) => agent)
    .filter((name) => plotted.some((run) => run.agent === name));
  const colourOf = coloursOf("agent", names);
  const { manyCalls: many, largeCall: large } = about;
  const tip = (index) => {
    const run = plotted[index];
    return [
      h("h3", {}, run.agent),
      h("p.muted", {}, `${run.runtime} · ${moment(run.startedAt)}`),
      tipRow("Calls", whole(run.invocations)),
      tipRow("Input per call", compact(run.averageInputPerInvocation)),
    ];
  };
  const points = plotted.map((run) => ({
    calls: run.invocations,
    size: run.averageInputPerInvocation,
    colour: colourOf(run.agent),
  }));
  const keys = names
    .slice(0, COLOURS)
    .map((name) => ({ name, colour: colourOf(name), onclick: () => go({ agent: name }) }));
  if (names.length > COLOURS)
    keys.push({ name: counted(names.length - COLOURS, "other"), colour: OTHER });
  const open = (index) => go(placeOfRun(plotted[index]));
  const note = `Shaded: ${many} calls or more, and ${compact(large)} input per call or more.`;
  return card(
    { title: "Many calls, or large ones?", note, id: "plot" },
    points.length
      ? [scatter("Calls against input per call", { points, many, large, tip, open }), legend(keys)]
      : nothing("There are no counted calls to plot."),
    uncounted > 0 &&
      caveat(
        `Not plotted: ${counted(uncounted, "Run")} whose calls have no ids, and cannot be counted.`,
      ),
  );
}
