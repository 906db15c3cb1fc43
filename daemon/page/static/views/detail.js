// What the views that rest on `analyze` share.

import { report } from "../api.js";
import { h } from "../dom.js";
import { sameAs } from "../parts.js";
import { detailWindow } from "../periods.js";
import { link } from "../place.js";

const requestAt = (place) => ({ window: detailWindow(place).window, agent: place.agent });

export const loadDetail = (place) => report("analyze", requestAt(place));
export const sameAnalysis = (place) => sameAs("analyze", requestAt(place));
export const isDisabled = (analysis) =>
  analysis.dataQuality.some((flag) => flag.code === "detail_off");
export const summaryFlags = (analysis) =>
  analysis.dataQuality.filter((flag) => !flag.runRef && !flag.appliesTo);

/** The flags of one Run, or those that a session shares with the others of its runtime. */
export function memberFlags(analysis, member) {
  return analysis.dataQuality.filter((flag) =>
    member.runRef
      ? flag.runRef === member.runRef
      : flag.appliesTo === "sessions" && flag.runtime === member.runtime,
  );
}

/** How an analysis differs from what the toolbar says. `unfiltered` is what ignores its filters. */
export function differences(place, unfiltered) {
  const ignored = ["runtime", "model"].filter((kind) => place[kind]).join(" or ");
  return [
    !detailWindow(place).fits &&
      "This covers the last 7 days, not the chosen range: detail reaches back from now, and no further.",
    ignored && `${unfiltered} not filtered by ${ignored}.`,
  ]
    .filter(Boolean)
    .join(" ");
}

/** For detail that was kept from before the switch was turned off. */
export function offCaveat(analysis) {
  const turnOn = link({ view: "collection" }, {}, "Turn it on");
  return (
    analysis.collection === "off" &&
    h("p.caveat", {}, "Detailed collection is off, so nothing new is added here. ", turnOn)
  );
}
