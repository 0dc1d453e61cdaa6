// Numbers and times in words. Times are in the server's zone, by which it counts days.

let timeZone;
const formats = new Map();

export const zone = () => timeZone;

export function setZone(name) {
  if (name !== timeZone) formats.clear();
  timeZone = name;
}

function formatter(options, locale) {
  return (at) => {
    if (!formats.has(options)) {
      formats.set(options, new Intl.DateTimeFormat(locale, { timeZone, ...options }));
    }
    return formats.get(options).format(new Date(at));
  };
}

export const shortDay = formatter({ day: "numeric", month: "short" });
export const weekday = formatter({ weekday: "short", day: "numeric", month: "short" });
export const clock = formatter({ timeStyle: "short" });
export const exactClock = formatter({ timeStyle: "medium" });
export const moment = formatter({ dateStyle: "medium", timeStyle: "medium" });

// A date is a text such as 2025-04-03, which JavaScript reads as midnight in UTC.
export const dateOf = formatter({ dateStyle: "short" }, "sv-SE");
export const longDate = formatter({ dateStyle: "full", timeZone: "UTC" });
export const monthOf = formatter({ month: "long", year: "numeric", timeZone: "UTC" });
export const initialOf = formatter({ weekday: "narrow", timeZone: "UTC" });
export const daysAfter = (date, days) =>
  new Date(Date.parse(date) + days * 86_400_000).toISOString().slice(0, 10);

export function nearDate(date) {
  const today = dateOf(Date.now());
  return {
    [daysAfter(today, -1)]: "Yesterday",
    [today]: "Today",
    [daysAfter(today, 1)]: "Tomorrow",
  }[date];
}

export const number = (value) => value.toLocaleString();
export const count = (value, noun, plural = `${noun}s`) =>
  `${number(value)} ${value === 1 ? noun : plural}`;
export const score = (value) => value.toFixed(2);
export const percent = (share) => `${Math.round(share * 100)}%`;
export const capital = (text) => text.charAt(0).toUpperCase() + text.slice(1);
export const feeling = (label, intensity) => (intensity ? `${label} ${score(intensity)}` : label);

export function ago(seconds) {
  if (seconds === null) return "None since the start";
  if (seconds < 2) return "Just now";
  if (seconds < 120) return `${Math.round(seconds)} s ago`;
  if (seconds < 7200) return `${Math.round(seconds / 60)} min ago`;
  return `${number(Math.round(seconds / 3600))} h ago`;
}
