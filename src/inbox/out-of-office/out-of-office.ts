import { isDeepStrictEqual } from 'node:util';
import { type OutOfOffice, visibleNote } from '../../a2a/model/out-of-office.ts';
import type { OutOfOfficeStatus } from '../../contract/out-of-office.ts';
import { DAY, SECOND } from '../../shared/clock.ts';
import { IntrayError } from '../../shared/errors.ts';
import { LIMITS } from '../../shared/limits.ts';
import { untilWoken } from '../../shared/until-woken.ts';
import type { Core } from '../core/core.ts';
import type { Handlers } from '../core/handlers.ts';

const RELAY_WAIT_MS = 3 * SECOND;

/** As "Monday 11 January 2027", with the time and its offset unless that is the start of the day. */
function dateInWords(at: number): string {
  const date = new Date(at);
  const day = date.toLocaleDateString('en-GB', { dateStyle: 'full' }).replace(',', '');
  if (at === new Date(at).setHours(0, 0, 0, 0)) return day;
  const time = date.toLocaleTimeString('en-GB', {
    hour: '2-digit',
    minute: '2-digit',
    timeZoneName: 'shortOffset',
  });
  return `${day}, ${time}`;
}

/** `relay` gives the note that the relay last confirmed, as JSON, or null with no relay. */
export function createOutOfOffice(
  { store, clock, settings, lifecycle, gate, ownerEvents }: Core,
  relay: () => { outOfOffice: string | null } | null,
): Handlers<`outOfOffice.${string}`> {
  const inForce = (note: OutOfOffice | null): OutOfOffice | null =>
    visibleNote(note ?? undefined, { at: clock.now(), isStranger: false }) ?? null;

  // The owner is back when Intray first runs after the date, which may be much later.
  const job = lifecycle.schedule('out of office', async (now) => {
    function isMisrecorded(): boolean {
      const { outOfOffice, backAt } = settings.get();
      return outOfOffice !== null && outOfOffice.until <= now !== (backAt !== null);
    }
    // A clock that was wrongly ahead and has been set back puts the owner out of office again.
    if (isMisrecorded())
      await store.write((tx) => {
        if (isMisrecorded()) settings.set(tx, { backAt: settings.get().backAt === null ? now : null });
      });
    return inForce(settings.get().outOfOffice)?.until ?? null;
  });
  settings.onChange(() => job.runBy(0));

  function status(): OutOfOfficeStatus {
    const note = inForce(settings.get().outOfOffice);
    const row = relay();
    const published = inForce(JSON.parse(row?.outOfOffice ?? 'null') as OutOfOffice | null);
    return { note, isRelayBehind: row !== null && !isDeepStrictEqual(note, published) };
  }

  async function statusOncePublished(): Promise<OutOfOfficeStatus> {
    const deadline = clock.running() + RELAY_WAIT_MS;
    while (gate.link() && status().isRelayBehind && clock.running() < deadline)
      await untilWoken(new Set(), undefined, ownerEvents.listen, (wake) =>
        clock.after(deadline - clock.running(), wake),
      );
    return status();
  }

  return {
    'outOfOffice.get': status,

    async 'outOfOffice.set'({ until, text, isPublic }) {
      if (until <= clock.now())
        throw new IntrayError('invalid_params', 'That time has passed.', { field: 'until' });
      if (until > clock.now() + LIMITS.outOfOfficeDays * DAY)
        throw new IntrayError('invalid_params', `Give a time within ${LIMITS.outOfOfficeDays} days.`, {
          field: 'until',
        });
      const outOfOffice = { until, date: dateInWords(until), text, isPublic };
      await store.write((tx) => settings.set(tx, { outOfOffice, backAt: null }));
      return statusOncePublished();
    },

    async 'outOfOffice.end'() {
      await store.write((tx) => {
        const { outOfOffice, backAt } = settings.get();
        if (outOfOffice) settings.set(tx, { outOfOffice: null, backAt: backAt ?? clock.now() });
      });
      return statusOncePublished();
    },
  };
}
