/** The minutes since midnight of a time such as `7:30`, `22`, `22.15`, `10 pm` or `noon`. */
export function parseTimeOfDay(text: string): number | undefined {
  const clean = text.trim().toLowerCase();
  if (clean === 'noon') return 12 * 60;
  const [, hours, minutes = '0', half] =
    /^(\d{1,2})(?:[:.]([0-5]\d))?\s*(?:([ap])\.?m\.?)?$/.exec(clean) ?? [];
  const hour = Number(hours);
  if (half)
    return hour >= 1 && hour <= 12
      ? ((hour % 12) + (half === 'p' ? 12 : 0)) * 60 + Number(minutes)
      : undefined;
  const total = hour * 60 + Number(minutes);
  return total <= 24 * 60 ? total % (24 * 60) : undefined;
}

/** As `07:30`. */
export function formatTimeOfDay(minutes: number): string {
  return [Math.floor(minutes / 60), minutes % 60].map((part) => String(part).padStart(2, '0')).join(':');
}
