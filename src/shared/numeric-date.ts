/** The start of this day in local time, if the calendar has it. January is month 1. */
export function dayStart(year: number, month: number, day: number): number | undefined {
  const date = new Date(year, month - 1, day);
  return date.getMonth() === month - 1 && date.getDate() === day ? date.getTime() : undefined;
}

/** The start of a day, month or year that is written in numbers. A date that reads two ways gives no result. */
export function parseNumericDate(text: string): number | undefined {
  const numbers = text.split(/[-/.]/).filter(Boolean).map(Number);
  const [first = 0, second = 1, third = 1] = numbers;
  if (numbers.length > 3) return undefined;
  if (first >= 1000) return dayStart(first, second, third);
  if (third < 1000) return undefined;
  const readings = new Set([dayStart(third, first, second), dayStart(third, second, first)]);
  readings.delete(undefined);
  return readings.size === 1 ? [...readings][0] : undefined;
}
