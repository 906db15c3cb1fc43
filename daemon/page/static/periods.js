// The chosen range as each report takes it, and the periods along a time axis.

import * as format from "./format.js";

const MINUTE = 60_000;
const HOUR = 60 * MINUTE;
const DAY = 24 * HOUR;
const UNITS = { m: MINUTE, h: HOUR, d: DAY, w: 7 * DAY };

export const isCustom = (place) => Boolean(place.since || place.until);

function spanOf(text) {
  const parts = [...text.matchAll(/(\d+)([mhdw])/g)];
  return parts.reduce((sum, [, count, unit]) => sum + count * UNITS[unit], 0);
}

export function usageRange(place) {
  const range = isCustom(place)
    ? { since: place.since, until: place.until }
    : place.range === "all"
      ? { all: true }
      : { since: place.range };
  return { ...range, timezone: format.TIMEZONE };
}

/** Detail reaches back from now, seven days at most. */
export function detailWindow(place) {
  const fits = !isCustom(place) && place.range !== "all" && spanOf(place.range) <= 7 * DAY;
  return { window: fits ? place.range : "7d", fits };
}

/** When a row's period starts. Dates and months are in local time, as the report's are. */
export function startOf(label) {
  const complete = label.length === 7 ? `${label}-01` : label;
  return new Date(complete.length === 10 ? `${complete}T00:00` : complete).getTime();
}

/** A report's range, which for all history starts with `first`, its first row's period. */
export function extent(usage, first) {
  const now = Date.now();
  const end = usage.until ? Math.min(Date.parse(usage.until) - 1, now) : now;
  return [usage.since ? Date.parse(usage.since) : first ? startOf(first) : end, end];
}

export function periodFor([start, end]) {
  const days = (end - start) / DAY;
  return days <= 3.1 ? "hour" : days <= 125 ? "day" : days <= 730 ? "week" : "month";
}

const local = (at, move) => {
  const time = new Date(at);
  move(time);
  return time.setHours(0, 0, 0, 0);
};

export const PERIODS = {
  hour: {
    floor: (at) => at - (at % MINUTE) - new Date(at).getMinutes() * MINUTE,
    next: (at) => at + HOUR,
    label: (at) => (new Date(at).getHours() ? format.clock(at) : format.day(at)),
    ordinal: (at) => new Date(at).getHours(), // so that midnight, which names the day, is labelled
    strides: [1, 2, 3, 6, 12, 24],
    title: format.moment,
  },
  day: {
    floor: (at) => local(at, () => {}),
    next: (at) => local(at, (time) => time.setDate(time.getDate() + 1)),
    label: format.day,
    title: format.date,
  },
  week: {
    floor: (at) => local(at, (time) => time.setDate(time.getDate() - ((time.getDay() + 6) % 7))),
    next: (at) => local(at, (time) => time.setDate(time.getDate() + 7)),
    label: format.day,
    title: (at) => `Week of ${format.date(at)}`,
  },
  month: {
    floor: (at) => local(at, (time) => time.setDate(1)),
    next: (at) => local(at, (time) => time.setMonth(time.getMonth() + 1)),
    label: format.month,
    title: format.month,
  },
};

/** The start of every period in a report's range, with or without usage. */
export function slotsOf(usage, period) {
  const { floor, next } = PERIODS[period];
  const [start, end] = extent(usage, usage.rows[0]?.[period]);
  const slots = new Set(usage.rows.map((row) => startOf(row[period])));
  for (let at = floor(start); at <= end; at = next(at)) slots.add(at);
  return [...slots].sort((a, b) => a - b);
}

export function isoDate(at) {
  return new Date(at - new Date(at).getTimezoneOffset() * MINUTE).toISOString().slice(0, 10);
}
