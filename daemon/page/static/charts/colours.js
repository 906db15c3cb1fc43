// Gives names their colours. A name keeps its colour from view to view, and as its rank changes.

export const COLOURS = 7;
export const OTHER = "other";
const ALL = Array.from({ length: COLOURS }, (_, index) => `series-${index}`);
const given = {};

/**
 * Returns a function from a name of this kind to its CSS class. All but the first few share
 * one.
 */
export function coloursOf(kind, ranked) {
  const known = (given[kind] ??= new Map());
  const shown = new Map();
  const leaders = ranked.slice(0, COLOURS);
  const isFree = (colour) => ![...shown.values()].includes(colour);
  for (const name of leaders) {
    if (known.has(name) && isFree(known.get(name))) shown.set(name, known.get(name));
  }
  for (const name of leaders.filter((leader) => !shown.has(leader))) {
    shown.set(name, ALL.find(isFree));
    known.set(name, shown.get(name));
  }
  return (name) => shown.get(name) ?? OTHER;
}

/** Returns the CSS class of a group of parts. Each has four shades, for its largest parts. */
export const groupColour = (group, shade = 0) => `group-${group} shade-${shade}`;
