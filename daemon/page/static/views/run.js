// One Run, call by call.

import { report } from "../api.js";
import { bars } from "../charts/bars.js";
import { h } from "../dom.js";
import { compact, counted, instant, percent, share, tick, whole } from "../format.js";
import { card, legend, meter, sameAs } from "../parts.js";
import { about, badge, figure, lacking, qualityCard } from "../quality.js";
import { tipRow } from "../tooltip.js";
import { memberFlags, offCaveat } from "./detail.js";
import { openExport } from "./exporting.js";
import { ledgerCards } from "./ledger.js";
import { memberHeading, memberTiles, sideUsageCard } from "./member.js";

export const title = "Run";
export const tab = "runs";

const LAYERS = [
  { name: "Cached", colour: "cached", of: (call) => call.cacheRead },
  {
    name: "Uncached",
    colour: "uncached",
    of: (call) => (call.cacheRead == null ? null : call.input - call.cacheRead),
  },
  {
    name: "Cache use not reported",
    colour: "other",
    of: (call) => (call.cacheRead == null ? call.input : null),
  },
];

export function load({ run = "last", agent }) {
  return report("analyze", { run, agent: run === "last" ? agent : undefined });
}

export function draw(analysis) {
  const [run] = analysis.runs;
  const ofRoot = about(analysis.dataQuality, "rootRuntimeInput").map((flag) => ({
    ...flag,
    field: "input",
  }));
  const flags = [...memberFlags(analysis, run), ...ofRoot];
  return [
    offCaveat(analysis),
    memberHeading(
      run,
      flags,
      h(
        "button.button.primary",
        { type: "button", onclick: () => openExport(analysis) },
        "Export…",
      ),
    ),
    memberTiles(run, flags),
    callsCard(run, about(analysis.dataQuality, "calls")),
    h("div.split.even", {}, sideUsageCard(run, flags), gaugeCard(run.gauge)),
    ledgerCards(analysis.ledger, [...flags, ...about(analysis.dataQuality, "ledger")]),
    qualityCard(analysis.dataQuality),
    sameAs("analyze", { run: run.runRef }),
  ];
}

function callsCard(run, flags) {
  const calls = run.calls.filter((call) => call.origin === "root");
  const noun = run.invocations == null && calls.length ? "report" : "call";
  const heading = `Input per ${noun}`;
  const note =
    noun === "call"
      ? "Its root calls, in order."
      : "Its usage has no call ids, so a bar may stand for several calls.";
  const head = { id: "calls", title: [heading, badge(flags)], note };
  if (!calls.length)
    return card(
      head,
      h("p.muted", {}, "No root call is tied to this Run so far. Data quality, below, says why."),
    );

  const marks = calls.flatMap((call, index) =>
    call.afterCompaction ? [[index, "compaction"]] : call.cacheMiss ? [[index, "miss"]] : [],
  );
  const series = LAYERS.map((layer) => ({ ...layer, values: calls.map(layer.of) })).filter(
    (layer) => layer.values.some((value) => value != null),
  );
  const marked = Object.entries({ compaction: "Compaction", miss: "Cache miss" })
    .map(([colour, name]) => [colour, name, marks.filter(([, kind]) => kind === colour).length])
    .flatMap(([colour, name, count]) =>
      count ? [{ colour, name: `${name} (${whole(count)})` }] : [],
    );
  const tip = (index) => {
    const call = calls[index];
    return [
      h("h3", {}, `${whole(index + 1)} of ${counted(calls.length, noun)}`),
      h("p.muted", {}, `${instant(call.at)} · ${call.model ?? "unknown model"}`),
      series
        .toReversed()
        .map(
          (layer) =>
            layer.values[index] != null &&
            tipRow(layer.name, whole(layer.values[index]), layer.colour),
        ),
      h(
        "div.tip-total",
        {},
        tipRow("Input", whole(call.input)),
        tipRow("Output", whole(call.output)),
      ),
      call.afterCompaction && h("p", {}, "The first call after a compaction."),
      call.cacheMiss &&
        h("p", {}, "A cache miss: under half of the call before was read from cache."),
    ];
  };
  const label = (index) => whole(index + 1);
  return card(
    head,
    bars(heading, {
      count: calls.length,
      series,
      marks,
      label,
      ordinal: (index) => index + 1,
      tick,
      tip,
    }),
    legend([...series, ...marked]),
  );
}

function gaugeCard(gauge) {
  const head = {
    id: "gauge",
    title: "Context window",
    note: "The last reading of its gauge, which is not usage.",
  };
  if (!gauge) {
    const flags = lacking(
      "This launch sent no gauge. Kimi does over ACP, and an orchestrator can with a `gauge` event.",
    );
    return card(head, h("div.value", {}, figure(null, { flags, spelled: true })));
  }
  const filled = share(gauge.used, gauge.size);
  const amount = [figure(gauge.used, { name: "used" }), ` of ${compact(gauge.size)} tokens`];
  return card(
    head,
    h(
      "div.gauge",
      {},
      h("span.value", {}, figure(filled, { format: percent })),
      h("span.muted", {}, amount),
    ),
    h("div.thick", {}, meter([filled, "root"])),
  );
}
