// Shows where a range's money went, down to the sessions, and what to change.

import { columns, sameAs } from "../../components/cards.js";
import { choices } from "../../components/controls.js";
import { figure, qualityCard } from "../../components/figures.js";
import { h } from "../../core/dom.js";
import { counted } from "../../core/format.js";
import { report } from "../../daemon/api.js";
import { go } from "../../navigation/place.js";
import { selectionOf } from "../../navigation/ranges.js";
import { emptyNotice } from "../../shell/notices.js";
import { loadFilterNames } from "../../shell/toolbar.js";
import { findingsCard, refsInOpenFindings } from "./findings.js";
import { keyOfPart, openRows, partsCard } from "./parts.js";
import { unusedCard } from "./unused.js";

export { rangeToolbar as toolbar } from "../../shell/toolbar.js";
export const title = "Where it went";
export const tab = "causes";

export const query = (place) => ({ selection: selectionOf(place) });

export async function load({ selection, hide }) {
  const [explanation] = await Promise.all([
    report("explanation", { explain: selection, hide }),
    loadFilterNames(),
  ]);
  const { parts, findings } = explanation.report;
  const carriersOf = async (part) => {
    const { id, label } = part;
    const length = openRows().get(keyOfPart(part));
    return [
      keyOfPart(part),
      await report("carriers", { sessions: selection, part: id, label, length, hide }),
    ];
  };
  const only = refsInOpenFindings(findings);
  const [carriers, named] = await Promise.all([
    Promise.all(parts.filter((part) => openRows().get(keyOfPart(part))).map(carriersOf)),
    only.length > 0 &&
      report("session-list", { sessions: selection, only, length: only.length, hide }),
  ]);
  return {
    ...explanation,
    selection,
    carriers: new Map(carriers),
    sessions: named.report?.sessions,
  };
}

export function draw({ report: explained, partNames, selection, carriers, sessions }, place) {
  const { totals, sessionCount, dataQuality } = explained;
  if (!totals.total) return [emptyNotice(explained), qualityCard(dataQuality)];
  const measure = place.show === "costUsd" && totals.costUsd ? "costUsd" : "total";
  const actions = choices("Measure", { costUsd: "Cost", total: "Input" }, measure, (show) =>
    go({ show }),
  );
  return [
    h(
      "p.headline",
      {},
      totals.costUsd != null && [h("b", {}, figure(totals, "costUsd")), " for "],
      figure(totals, "input"),
      " tokens of input and ",
      figure(totals, "output"),
      ` of output, in ${counted(sessionCount, "session")}.`,
    ),
    columns(
      partsCard(explained, { measure, carriers, actions }),
      findingsCard(explained, sessions),
    ),
    unusedCard(explained, partNames),
    qualityCard(dataQuality),
    sameAs("explain", selection),
  ];
}
