// What rode along in the window's calls, and which of it the operator can change.

import { h } from "../dom.js";
import { compact, percent } from "../format.js";
import { card, caveat, meter, notice } from "../parts.js";
import { qualityCard } from "../quality.js";
import { switchCard } from "./collection.js";
import { differences, isDisabled, loadDetail, offCaveat, sameAnalysis } from "./detail.js";
import { ledgerCards } from "./ledger.js";

export const title = "Context";
export const tab = "context";
export const ranged = true;
export const load = loadDetail;

const UNUSED = {
  unused_mcp_server: "MCP server, never called",
  unused_skill: "Skill, never loaded",
};

export function draw(analysis, place) {
  if (isDisabled(analysis)) return switchCard("The ledger needs detailed collection");
  const { ledger, opportunities, dataQuality } = analysis;
  const text =
    "Widen the range, or start a runtime with `agentteam token run`, which also records the blocks that its log lacks.";
  return [
    offCaveat(analysis),
    caveat(differences(place, "The ledger is")),
    ledger.blocks.length || ledger.toolOutput.length
      ? [
          h("div.split.even", {}, heaviestCard(opportunities), unusedCard(opportunities)),
          ledgerCards(ledger, dataQuality),
        ]
      : notice("empty", "No context is known here", text),
    qualityCard(dataQuality),
    sameAnalysis(place),
  ];
}

function heaviestCard(opportunities) {
  const found = opportunities.filter((each) => each.kind === "exposure");
  const item = (each) =>
    h(
      "li",
      {},
      h("code", {}, each.id),
      h("b", {}, each.shareOfInput != null && `${percent(each.shareOfInput)} of input`),
      meter([each.exposure / found[0].exposure, "controllable"]),
      h(
        "span.note",
        {},
        `About ${compact(each.size)} tokens a call, and ${compact(each.exposure)} in all`,
      ),
    );
  return card(
    {
      id: "opportunities",
      title: "Opportunities",
      note: "The blocks that you can change, by estimated exposure.",
    },
    found.length
      ? h("ol.findings", {}, found.map(item))
      : h("p.muted", {}, "No call is known to have carried a block of yours."),
  );
}

function unusedCard(opportunities) {
  const found = opportunities.filter((each) => each.kind in UNUSED);
  const item = (each) =>
    h(
      "li",
      {},
      h("code", {}, each.id),
      h("b", {}, `${compact(each.size)} a call`),
      h(
        "span.note",
        {},
        UNUSED[each.kind],
        each.shareOfInput != null && `; ${percent(each.shareOfInput)} of input`,
      ),
    );
  return card(
    { id: "unused", title: "Carried but never used", note: "In this window. Sizes are estimates." },
    found.length
      ? h("ul.findings.bounded", { tabindex: 0, "aria-label": "Never used" }, found.map(item))
      : h("p.muted", {}, "No unused MCP server or skill was found."),
  );
}
