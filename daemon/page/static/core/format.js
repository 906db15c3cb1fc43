// Formats numbers and times. Numbers are written as reports/render/figures.py
// writes them, and one table of cases tests both.

const numbers = (options) =>
  new Intl.NumberFormat("en-US", { roundingMode: "halfEven", ...options }).format;
const short = numbers({
  notation: "compact",
  minimumSignificantDigits: 3,
  maximumSignificantDigits: 3,
});
const shortest = numbers({ notation: "compact", maximumSignificantDigits: 3 });
const dollars = numbers({ style: "currency", currency: "USD" });

export const whole = numbers({ maximumFractionDigits: 0 });
export const signed = numbers({ maximumFractionDigits: 0, signDisplay: "exceptZero" });
export const exact = numbers({ maximumFractionDigits: 6 });
export const compact = (value) =>
  Math.abs(value) < 1e4 ? whole(value) : short(value).replace("K", "k");
export const tick = (value) => shortest(value).replace("K", "k");
export const counted = (count, noun) => `${whole(count)} ${noun}${count === 1 ? "" : "s"}`;
export const share = (part, all) => (part == null || !all ? null : part / all);

/** Formats dollars. A "<" would contradict a mark such as "≥", so a marked figure gets digits. */
export function money(value, marked) {
  if (!(value > 0 && value < 0.005)) return dollars(value);
  return marked ? `$${value.toFixed(4)}` : "<$0.01";
}

export function percent(value) {
  if (value > 0 && value <= 0.005) return "<1%";
  return value >= 0.995 && value < 1 ? ">99%" : `${whole(100 * value)}%`;
}

export const capitalized = (text) => text.charAt(0).toUpperCase() + text.slice(1);

function times(options) {
  const format = new Intl.DateTimeFormat("en-US", { hourCycle: "h23", ...options });
  return (at) => format.format(new Date(at));
}

const DAY = { month: "short", day: "numeric" };
const CLOCK = { hour: "2-digit", minute: "2-digit" };
export const day = times(DAY);
export const date = times({ weekday: "short", ...DAY, year: "numeric" });
export const month = times({ month: "short", year: "numeric" });
export const clock = times(CLOCK);
export const TIMEZONE = Intl.DateTimeFormat().resolvedOptions().timeZone;

const withoutYear = times({ ...DAY, ...CLOCK });
const withYear = times({ ...DAY, year: "numeric", ...CLOCK });
const isThisYear = (at) => new Date(at).getFullYear() === new Date().getFullYear();

/** Formats a day and a time, with the year unless it is this one. */
export const moment = (at) => (isThisYear(at) ? withoutYear : withYear)(at);
export const instant = times({ ...DAY, ...CLOCK, second: "2-digit" });

export function duration(seconds) {
  if (seconds < 90) return `${whole(seconds)} s`;
  if (seconds < 2 * 3600) return `${whole(seconds / 60)} min`;
  return seconds < 48 * 3600 ? `${whole(seconds / 3600)} h` : `${whole(seconds / 86_400)} days`;
}
