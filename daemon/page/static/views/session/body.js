// Draws what the views of a session and of a Run share: the totals, the chart and the lists.

import { card, columns, facts } from "../../components/cards.js";
import { copyable } from "../../components/controls.js";
import { totalTiles } from "../../components/totals.js";
import { h } from "../../core/dom.js";
import { counted } from "../../core/format.js";
import { findingsCard } from "../causes/findings.js";
import { partsCard } from "../causes/parts.js";
import { unusedCard } from "../causes/unused.js";
import { pictureCard } from "./picture.js";
import { additionsCard, missesCard, subagentsCard } from "./tables.js";

/** Describes the top of the view. `about` are short facts, and `actions` are buttons. */
export const heading = ({ back, title, about, actions }) =>
  h(
    "div.heading",
    {},
    h("div", {}, back, h("h1", {}, title), facts(...about)),
    h("div.actions", {}, actions),
  );

/** Describes an explanation. `charted` stands in for it in the chart, if it lists no calls. */
export function body(explanation, place, charted = explanation) {
  const { report: explained, partNames } = explanation;
  const { subagents, findings, sessions } = explained;
  const included = subagents.length > 0 && `with ${counted(subagents.length, "sub-agent")}`;
  const resume = sessions.length === 1 && sessions[0].resume;
  return [
    totalTiles(explained, { costNote: included }),
    pictureCard(charted, place),
    columns(additionsCard(explained), explained.groups.length > 0 && partsCard(explained)),
    columns(missesCard(explained), subagentsCard(explained)),
    findings.length > 0 && findingsCard(explained),
    unusedCard(explained, partNames),
    resume &&
      card(
        { id: "resume", title: "Resume it", note: "Run this in the session's folder." },
        copyable(resume),
      ),
  ];
}
