const RFC_3339 =
  /^(\d{4}-\d\d-\d\d)[T ]([01]\d|2[0-3]):([0-5]\d):([0-5]\d|60)(\.\d{1,12})?(Z|[+-]\d\d:\d\d)$/;

/** The time of an RFC 3339 date-time. `Date.parse` alone would guess a missing offset, and take 30 February. */
export function parseDateTime(text: string): number | undefined {
  const [, day, hour, minute, second, fraction = '', offset] = RFC_3339.exec(text.trim().toUpperCase()) ?? [];
  const at = Date.parse(`${day}T${hour}:${minute}:${second === '60' ? '59' : second}${fraction}${offset}`);
  return Number.isNaN(at) || !new Date(`${day}T00:00:00Z`).toISOString().startsWith(day!) ? undefined : at;
}
