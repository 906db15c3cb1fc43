// A name keeps its colour from view to view, and while its rank changes.

export const COLOURS = 7;
export const OTHER = "other";
const given = {};

/** A CSS class for each name of this kind. Those past the first few share one. */
export function coloursOf(kind, ranked) {
  const known = (given[kind] ??= new Map());
  const shown = new Map();
  const leaders = ranked.slice(0, COLOURS);
  const isFree = (colour) => ![...shown.values()].includes(colour);
  for (const name of leaders) {
    if (known.has(name) && isFree(known.get(name))) shown.set(name, known.get(name));
  }
  const all = Array.from({ length: COLOURS }, (_, index) => `series-${index}`);
  for (const name of leaders.filter((each) => !shown.has(each))) {
    shown.set(name, all.find(isFree));
    known.set(name, shown.get(name));
  }
  return (name) => shown.get(name) ?? OTHER;
}
