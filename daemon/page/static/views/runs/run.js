// Shows one Run as a session is shown, and below that what its launch recorded.

import { card, columns, sameAs } from "../../components/cards.js";
import { button } from "../../components/controls.js";
import { badge, figure, figureColumn, flagsOn, qualityCard } from "../../components/figures.js";
import { shareMeter } from "../../components/meters.js";
import { table } from "../../components/table.js";
import { h } from "../../core/dom.js";
import { compact, moment, share } from "../../core/format.js";
import { report } from "../../daemon/api.js";
import { backLink, link } from "../../navigation/place.js";
import { body, heading } from "../session/body.js";
import { reasonLabel } from "./attribution.js";
import { openExport } from "./exporting.js";
import { ledgerCard } from "./ledger.js";
import { ACTIVE_MS, aboutRuns, activeMark, runFigure } from "./table.js";

export const title = "Run";
export const tab = "runs";

const ROOT_FIGURES = {
  costUsd: "Cost",
  input: "Input",
  cacheRead: "of that, cached",
  output: "Output",
  invocations: "Calls",
  averageInputPerInvocation: "Input per call",
};

export const query = ({ run = "last", agent }) => ({
  request: { run, agent: run === "last" ? agent : undefined },
});
export const refreshAfter = ({ run }) => run.activeAtSnapshot && ACTIVE_MS;

export async function load({ request, hide }) {
  const analysis = await report("analyze", request);
  const [run] = analysis.runs;
  const explanation = await report("explanation", { explain: { run: run.runRef }, hide });
  const charted = explanation.report.calls.length ? explanation : recordedCalls(run);
  return { analysis, run, explanation, charted };
}

/** Returns what the chart needs for a Run that has no log, such as one that sent events. */
function recordedCalls(run) {
  const miss = { label: "under half of the call before was read from cache" };
  const calls = run.calls
    .filter((call) => call.origin === "root")
    .map((call) => ({ ...call, subagent: null, parts: {}, miss: call.cacheMiss && miss }));
  return { report: { calls, additions: [], subagents: [], dataQuality: [] }, partNames: {} };
}

export function draw({ analysis, run, explanation, charted }, place) {
  const dataQuality = aboutRuns(analysis.dataQuality);
  const about = [
    ["Run ", h("code", {}, run.runRef)],
    [run.runtime, ...run.versions].join(" "),
    [run.models.join(", ") || "unknown model", badge(flagsOn(dataQuality, "models"))],
    [`started ${moment(run.startedAt)}`, badge(flagsOn(dataQuality, "activeAtSnapshot"))],
  ];
  const actions = [
    link({ view: "compare", of: "runs", baseline: run.runRef }, { class: "button" }, "Compare…"),
    button({ class: "button primary", onclick: () => openExport(analysis) }, "Export…"),
  ];
  return [
    heading({
      back: backLink("runs", "Runs"),
      title: [h("span", {}, run.agent), activeMark(run)],
      about,
      actions,
    }),
    body(explanation, place, charted),
    columns(rootCard(analysis, run), sideCard(run, dataQuality)),
    ledgerCard(analysis),
    qualityCard([...dataQuality, ...explanation.report.dataQuality]),
    sameAs("explain", { run: run.runRef }),
  ];
}

function rootCard(analysis, run) {
  const line = (title, value) => h("li", {}, h("span", {}, title), value);
  const { gauge } = run;
  return card(
    {
      id: "root",
      title: "Its root calls",
      note: "The main conversation alone, as exports count it.",
    },
    h(
      "ul.lines",
      {},
      Object.entries(ROOT_FIGURES).map(([name, title]) =>
        line(title, runFigure(analysis, run, name)),
      ),
      gauge &&
        line(
          [
            "Context window at its last reading: ",
            figure(gauge, "used"),
            ` of ${compact(gauge.size)}`,
          ],
          shareMeter(share(gauge.used, gauge.size), "series-0"),
        ),
    ),
  );
}

function sideCard({ sideUsage: rows }, flags) {
  const columns = [
    { id: "reason", title: "Origin", text: true, cell: (row) => reasonLabel(row.reason) },
    figureColumn("costUsd", "Cost"),
    figureColumn("input", "Input"),
    figureColumn("output", "Output", { optional: true }),
  ];
  const head = {
    id: "side",
    title: ["Its other calls", badge(flagsOn(flags, "sideUsage"))],
    note: "Tied to this launch, and not root.",
  };
  return (
    rows.length > 0 &&
    card(
      head,
      table({ id: "side", label: "Its other calls", columns, rows, keyOf: (row) => row.reason }),
    )
  );
}
