// Shows where the user stands: today's spend, active sessions, subscription limits and budgets.

import { card, nothing, sameAs } from "../../components/cards.js";
import { figure, figureColumn, qualityCard } from "../../components/figures.js";
import { shareMeter } from "../../components/meters.js";
import { table } from "../../components/table.js";
import { totalTiles } from "../../components/totals.js";
import { h } from "../../core/dom.js";
import { TIMEZONE, clock, money, share } from "../../core/format.js";
import { report } from "../../daemon/api.js";
import { sessionFacts, sessionLink } from "../sessions/table.js";
import { budgetsCard, limitCard } from "./limits.js";

export const title = "Now";
export const tab = "now";

const NO_LIMITS = "No subscription limit has been reported, and tsdb.yaml sets no `budgets:`.";

export const load = ({ hide }) =>
  report("standing", { status: { timezone: TIMEZONE, history: true }, hide });

/** Caches expire, and sessions fall idle, with no change in any log. */
export const refreshAfter = ({ sessions }) => sessions.length > 0 && 30_000;

export function draw({ at, today, sessions, limits, budgets, dataQuality }) {
  return [
    h("h1", {}, "Today"),
    today.total ? totalTiles({ totals: today, dataQuality }, {}) : nothing("No usage so far."),
    activeCard(sessions, at),
    limits.length > 0 &&
      h(
        "div.limits",
        {},
        limits.map((limit, index) => limitCard(limit, index, at)),
      ),
    budgetsCard(budgets),
    !limits.length &&
      !budgets.length &&
      card({ id: "limits", title: "Limits and budgets" }, nothing(NO_LIMITS)),
    qualityCard(dataQuality),
    sameAs("status", { timezone: TIMEZONE }),
  ];
}

function activeCard(rows, now) {
  const name = (row) => h("span.name.stacked", {}, sessionLink(row), sessionFacts(row));
  const context = (row) =>
    h(
      "span.picks",
      {},
      figure(row.context, "used"),
      h("span.optional", {}, shareMeter(share(row.context.used, row.context.size), "cached")),
    );
  const columns = [
    { id: "title", title: "Session", text: true, cell: name },
    figureColumn("costUsd", "Cost"),
    {
      id: "rate",
      title: "Per hour",
      optional: true,
      cell: (row) => figure(row, "usdPerHour", { format: money, markedAs: "costUsd" }),
    },
    {
      id: "context",
      title: "Context",
      hint: "Its last call's input, and the share of the model's window",
      cell: context,
    },
    {
      id: "cache",
      title: "Cache",
      text: true,
      optional: true,
      cell: (row) => cacheState(row, now),
    },
  ];
  const head = {
    id: "active",
    title: "Active sessions",
    note: "Each with the figures of its whole life.",
  };
  return card(
    head,
    rows.length
      ? table({ id: "active", label: head.title, columns, rows, keyOf: (row) => row.id })
      : nothing("None has had a call in the last hour."),
  );
}

function cacheState(session, now) {
  const { cacheExpiresAt, cacheLifetime, missCostUsd } = session;
  if (!cacheExpiresAt) return h("span.muted", {}, "none");
  const isWarm = Date.parse(cacheExpiresAt) > Date.parse(now);
  const state = `${isWarm ? "warm until" : "cold since"} ${clock(cacheExpiresAt)}`;
  const extra = missCostUsd != null && [
    "a miss costs about ",
    figure(session, "missCostUsd", { format: money }),
  ];
  return [
    h("div", {}, cacheLifetime === "assumed" && "probably ", state),
    h("div.note", {}, extra),
  ];
}
