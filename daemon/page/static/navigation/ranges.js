// Turns the chosen range into the dates that reports take. Days are whole, as in the commands.

import { TIMEZONE } from "../core/format.js";

const DAY = 86_400_000;
const DATE = /^\d{4}-\d\d-\d\d$/;

/** Formats a moment as its local date, such as 2027-01-31. */
export const isoDate = (at) =>
  new Date(at - new Date(at).getTimezoneOffset() * 60_000).toISOString().slice(0, 10);

export const today = () => isoDate(Date.now());
const plusDays = (date, days) => new Date(Date.parse(date) + days * DAY).toISOString().slice(0, 10);
const isDate = (text) => DATE.test(text) && !Number.isNaN(Date.parse(text));

export const hasDates = (place) => Boolean(place.since || place.until);

/** Returns a range's ends as `usage` takes them. Two dates in the wrong order are swapped. */
export function endsOf(place) {
  const { since, until, range } = place;
  if (isDate(since) && isDate(until) && since > until) return { since: until, until: since };
  if (hasDates(place)) return { since, until };
  if (range === "all") return { all: true };
  if (range === "today") return { since: today() };
  if (range === "yesterday") return { since: plusDays(today(), -1), until: plusDays(today(), -1) };
  const days = /^([1-9]\d{0,3})d$/.exec(range)?.[1];
  return { since: days ? plusDays(today(), 1 - days) : range };
}

/** Returns the range's first and last day, or null if it is not made of whole days. */
export function daysOf(place) {
  const { since, until = today() } = endsOf(place);
  return isDate(since) && isDate(until) ? { since, until } : null;
}

/** Returns the range of the same length just before (-1) or after (1), if there is one. */
export function stepped(place, direction) {
  const days = daysOf(place);
  if (!days || (direction > 0 && days.until >= today())) return null;
  const shift = direction * ((Date.parse(days.until) - Date.parse(days.since)) / DAY + 1);
  return { range: null, since: plusDays(days.since, shift), until: plusDays(days.until, shift) };
}

export const rangeOf = (place) => ({ ...endsOf(place), timezone: TIMEZONE });

/** Returns the range and the filters, as the request of a report. */
export function selectionOf(place) {
  const { agent, runtime, model } = place;
  return { ...rangeOf(place), agent, runtime, model };
}
