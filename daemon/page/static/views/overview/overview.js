// Shows what a range cost, when, why, and in which sessions and projects.

import { columns, card, sameAs } from "../../components/cards.js";
import { qualityCard } from "../../components/figures.js";
import { totalTiles } from "../../components/totals.js";
import { TIMEZONE, capitalized, counted } from "../../core/format.js";
import { report } from "../../daemon/api.js";
import { asLeft, link } from "../../navigation/place.js";
import { selectionOf } from "../../navigation/ranges.js";
import { emptyNotice } from "../../shell/notices.js";
import { loadFilterNames } from "../../shell/toolbar.js";
import { topFindingsCard } from "../causes/findings.js";
import { groupsCard } from "../causes/parts.js";
import { standingCard } from "../now/limits.js";
import { sessionTable } from "../sessions/table.js";
import { breakdownCard } from "./breakdown.js";
import { MEASURES, groupingAt, measureAt, rankingOf } from "./measures.js";
import { loadTimeline, timelineCard } from "./timeline.js";

export { rangeToolbar as toolbar } from "../../shell/toolbar.js";
export const title = "Overview";
export const tab = "overview";

const SESSIONS = 6;

export const query = (place) => ({ selection: selectionOf(place), by: groupingAt(place) });

export async function load({ selection, by, hide }, place) {
  const [explanation, groups, standing] = await Promise.all([
    report("explanation", { explain: selection, hide }),
    report("usage", { ...selection, by: [by] }),
    report("standing", { status: { timezone: TIMEZONE }, hide }),
    loadFilterNames(),
  ]);
  const measure = measureAt(place, groups.totals);
  const sort = MEASURES[measure].sessionsBy;
  const [timeline, list] = await Promise.all([
    loadTimeline(selection, by, groups),
    sort === "costUsd" ? explanation : report("session-list", { sessions: selection, sort, hide }),
  ]);
  const ranking = rankingOf(groups, by, measure);
  return { selection, ranking, explanation, groups, timeline, standing, list };
}

export function draw({ selection, ranking, explanation, groups, timeline, standing, list }) {
  const { report: explained, change } = explanation;
  if (!explained.totals.total) return [emptyNotice(explained), qualityCard(explained.dataQuality)];
  const { measure } = ranking;
  return [
    totalTiles(explained, {
      costNote: capitalized(change),
      callsNote: `in ${counted(explained.sessionCount, "session")}`,
    }),
    timelineCard(timeline, ranking),
    columns(groupsCard(explained, measure), topFindingsCard(explained)),
    columns(sessionsCard(list.report.sessions, measure), breakdownCard(groups, ranking)),
    standingCard(standing),
    qualityCard(explained.dataQuality),
    sameAs("explain", selection),
  ];
}

function sessionsCard(sessions, measure) {
  const head = {
    id: "sessions",
    title: measure === "costUsd" ? "Dearest sessions" : "Largest sessions",
    actions: link(asLeft("sessions"), {}, "All sessions"),
  };
  const rows = sessions.filter((session) => session.id).slice(0, SESSIONS);
  const figures = [MEASURES[measure].sessionsBy];
  return (
    rows.length > 0 &&
    card(head, sessionTable({ id: "top", rows, figures, length: SESSIONS, total: rows.length }))
  );
}
