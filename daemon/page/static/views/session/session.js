// Shows one session with its sub-agents, whole, whatever the range.

import { notice, sameAs } from "../../components/cards.js";
import { qualityCard } from "../../components/figures.js";
import { h } from "../../core/dom.js";
import { moment } from "../../core/format.js";
import { report } from "../../daemon/api.js";
import { backLink, link } from "../../navigation/place.js";
import { titleOf } from "../sessions/table.js";
import { body, heading } from "./body.js";

export const title = "Session";
export const tab = "sessions";

export const query = (place) => ({ session: place.session ?? "none" });
export const load = ({ session, hide }) => report("explanation", { explain: { session }, hide });

export function draw(explanation, place) {
  const { sessions, dataQuality } = explanation.report;
  const [session] = sessions;
  const back = backLink("sessions", "Sessions");
  if (!session) return notice("empty", "This session has made no call yet", "", back);
  const { agent, branch, runtime, models, startedAt, lastCallAt } = session;
  return [
    heading({
      back,
      title: h("span", { title: titleOf(session) }, titleOf(session)),
      about: [
        h("b", {}, agent),
        branch,
        runtime,
        models.join(", "),
        `${moment(startedAt)} to ${moment(lastCallAt)}`,
      ],
      actions: link({ view: "compare", baseline: place.session }, { class: "button" }, "Compare…"),
    }),
    body(explanation, place),
    qualityCard(dataQuality),
    sameAs("explain", { session: explanation.sessionId ?? "ID" }),
  ];
}
