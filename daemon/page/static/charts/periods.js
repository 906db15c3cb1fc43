// Divides a report's range into the periods along a time axis.

import * as format from "../core/format.js";

const MINUTE = 60_000;
const HOUR = 60 * MINUTE;
const DAY = 24 * HOUR;

/** Returns when a row's period starts. Dates and months are in local time, as the report's are. */
export function startOf(label) {
  const complete = label.length === 7 ? `${label}-01` : label;
  return new Date(complete.length === 10 ? `${complete}T00:00` : complete).getTime();
}

/** Returns the ends of a report's range. All history runs from its first period to its last. */
export function extent({ since, until }, periods) {
  const now = Date.now();
  const last =
    since || !periods.length
      ? now
      : startOf(periods.at(-1)) + (periods[0].length > 10 ? 0 : DAY - 1);
  const end = Math.min(until ? Date.parse(until) - 1 : last, now);
  return [since ? Date.parse(since) : periods.length ? startOf(periods[0]) : end, end];
}

export function periodFor([start, end]) {
  const days = (end - start) / DAY;
  return days <= 3.1 ? "hour" : days <= 125 ? "day" : days <= 730 ? "week" : "month";
}

/** Returns the local midnight of the day that `move` changes a time to. */
const midnight = (at, move) => {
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
    floor: (at) => midnight(at, () => {}),
    next: (at) => midnight(at, (time) => time.setDate(time.getDate() + 1)),
    label: format.day,
    title: format.date,
  },
  week: {
    // The settings say on which day a week starts, and so does any `known` start.
    floor: (at, known) => {
      const daysIn = (new Date(at).getDay() - new Date(known).getDay() + 7) % 7;
      return midnight(at, (time) => time.setDate(time.getDate() - daysIn));
    },
    next: (at) => midnight(at, (time) => time.setDate(time.getDate() + 7)),
    label: (at) => `${format.day(at)} ’${String(new Date(at).getFullYear()).slice(2)}`,
    title: (at) => `Week of ${format.date(at)}`,
  },
  month: {
    floor: (at) => midnight(at, (time) => time.setDate(1)),
    next: (at) => midnight(at, (time) => time.setMonth(time.getMonth() + 1)),
    label: format.month,
    title: format.month,
  },
};

/** Returns the start of every period in a report's range, with or without usage. */
export function slotsOf(usage, period) {
  const { floor, next } = PERIODS[period];
  const [start, end] = extent(
    usage,
    usage.rows.map((row) => row[period]),
  );
  const slots = new Set(usage.rows.map((row) => startOf(row[period])));
  for (let at = floor(start, [...slots][0]); at <= end; at = next(at)) slots.add(at);
  return [...slots].sort((a, b) => a - b);
}
