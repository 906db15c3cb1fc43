// Draws the tiles that lead a report: cost first, then tokens, cache and calls.

import { tile, tiles } from "./cards.js";
import { badge, figure, flagsOn } from "./figures.js";

/** `costNote` and `callsNote` are the lines that differ from view to view. */
export function totalTiles({ totals, dataQuality }, { costNote, callsNote }) {
  const small = (name, words) => [figure(totals, name), ` ${words}`];
  // A badge goes beside the label, where it moves nothing when a call in progress raises a flag.
  const large = (label, name, field, ...lines) =>
    tile([label, badge(flagsOn(dataQuality, field))], figure(totals, name), ...lines);
  return tiles(
    large("Cost", "costUsd", "costUsd", costNote, "at list prices"),
    large("Tokens", "total", "total", small("input", "input"), small("output", "output")),
    large(
      "Input from cache",
      "cacheHitRate",
      "cacheRead",
      small("cacheRead", "cached"),
      small("uncachedInput", "uncached"),
    ),
    large("Calls", "calls", "calls", small("inputPerCall", "input per call"), callsNote),
  );
}
