// Draws findings: what was measured, and the change that would lower it, ready to copy.

import { card, nothing } from "../../components/cards.js";
import { button, copyable } from "../../components/controls.js";
import { figure } from "../../components/figures.js";
import { clipped } from "../../components/names.js";
import { steady } from "../../components/steady.js";
import { h } from "../../core/dom.js";
import { reload } from "../../core/events.js";
import { counted, money } from "../../core/format.js";
import { about } from "../../daemon/heartbeat.js";
import { link, memory } from "../../navigation/place.js";
import { sessionLink } from "../sessions/table.js";

const TOP = 3;
const NAMES_SHOWN = 3;
const TITLE = "What to change";

const keyOf = ({ kind, subject, runtime }) => `${kind} ${subject} ${runtime}`;
const openKeys = () => (memory().openFindings ??= new Set());

/** Returns the refs of the sessions that the open findings name. */
export const refsInOpenFindings = (findings) =>
  findings
    .filter((finding) => openKeys().has(keyOf(finding)))
    .flatMap(({ sessions }) => sessions.map(({ session }) => session));

/** Describes the first few findings, without their evidence. */
export function topFindingsCard({ findings, leastSavingUsd }) {
  const actions =
    findings.length > 0 &&
    link(
      { view: "causes" },
      {},
      findings.length > TOP ? `All ${findings.length} findings` : "The evidence",
    );
  return card(
    { id: "findings", title: TITLE, actions },
    findingList(findings, leastSavingUsd, TOP, () => null),
  );
}

/** Describes all findings. `sessions` are those that the open findings name. */
export function findingsCard({ findings, leastSavingUsd }, sessions = []) {
  const note = findings.length > 1 && "Findings overlap, so their savings do not add up.";
  const list = findingList(findings, leastSavingUsd, Infinity, (finding) =>
    evidence(finding, sessions),
  );
  return card({ id: "findings", title: TITLE, note }, list);
}

function findingList(findings, leastSavingUsd, most, details) {
  if (!findings.length) {
    return nothing(
      leastSavingUsd != null
        ? `The usage that is traced and priced shows no saving of ${money(leastSavingUsd)} or more.`
        : "Findings need prices, and these calls have none.",
    );
  }
  const { rows, props } = steady("findings", findings, keyOf);
  const item = (finding) =>
    h(
      "li",
      { key: keyOf(finding) },
      h("h3", {}, finding.title, h("span.note", {}, " · ", about.labels.runtimes[finding.runtime])),
      worth(finding),
      subjects(finding),
      h("p", {}, finding.action),
      finding.copy && copyable(finding.copy),
      details(finding),
    );
  return h("ol.findings", props, rows.slice(0, most).map(item));
}

/** Describes the files, servers or commands that a finding is about. */
function subjects({ names }) {
  const more =
    names.length > NAMES_SHOWN && h("li.note", {}, `and ${names.length - NAMES_SHOWN} more`);
  const shown = names.slice(0, NAMES_SHOWN).map((name) => h("li.tag", {}, clipped(name)));
  return names.length > 0 && h("ul.tags", {}, shown, more);
}

function worth(finding) {
  const [word, name] =
    finding.savingUsd == null ? ["cost", "costUsd"] : ["could save", "savingUsd"];
  return h("span.worth", { class: name }, h("span.note", {}, word), figure(finding, name));
}

function evidence(finding, sessions) {
  const key = keyOf(finding);
  const isOpen = openKeys().has(key);
  const onclick = () => {
    if (!openKeys().delete(key)) openKeys().add(key);
    reload();
  };
  const line = (what, row) =>
    h("li", {}, h("span.name.stacked", {}, what), row.costUsd != null && figure(row, "costUsd"));
  const fact = (row) => line([row.name && clipped(row.name), h("span.note", {}, row.detail)], row);
  const carriers = finding.sessions.flatMap((carrier) => {
    const session = sessions.find(({ id }) => id === carrier.session);
    return session ? [line(sessionLink(session), carrier)] : [];
  });
  return [
    button({ class: "opener note", "aria-expanded": isOpen, onclick }, "Evidence"),
    isOpen &&
      h(
        "div.evidence",
        {},
        h(
          "p.note",
          {},
          "It cost ",
          figure(finding, "costUsd"),
          `, in ${counted(finding.sessionCount, "session")}. `,
          finding.assumes,
        ),
        h("ul.lines", {}, finding.evidence.map(fact), carriers),
      ),
  ];
}
