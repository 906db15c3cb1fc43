// One session: usage that no recorded launch claims.

import { caveat, notice } from "../parts.js";
import { link } from "../place.js";
import { qualityCard } from "../quality.js";
import { loadDetail, memberFlags } from "./detail.js";
import { ledgerCards } from "./ledger.js";
import { memberHeading, memberTiles, sideUsageCard } from "./member.js";

export const title = "Session";
export const tab = "runs";
export const load = loadDetail;

export function draw(analysis, place) {
  const session = analysis.sessions.find((each) => each.sessionRef === place.session);
  if (!session) {
    const back = link({ view: "runs" }, { class: "button" }, "Go to Runs and sessions");
    return notice(
      "empty",
      "No such session",
      "It has left the range, or its ref is from an earlier daemon.",
      back,
    );
  }
  const flags = memberFlags(analysis, session);
  return [
    memberHeading(session, flags),
    caveat(
      `This is its usage in the last ${analysis.scope.window}. Only a Run is shown call by call and can be exported: ` +
        "start the runtime with `agentteam token run`, or use `agentteam token setup`.",
    ),
    memberTiles(session, flags),
    ledgerCards(session.ledger, flags),
    sideUsageCard(session, flags),
    qualityCard(flags),
  ];
}
