import type { Status } from '../../../contract/settings.ts';
import { isDevice } from '../../core/device.ts';
import { counted, formatDuration } from '../../core/format.ts';
import type { StatusLabel } from '../../core/task-words.ts';
import { OUT_OF_REACH } from '../../../shared/owner-text.ts';

/** Who can reach the owner's address just now. */
export function reachOf({ relay, publicAddress }: Status): StatusLabel & { detail: string } {
  if (relay.state === 'none' && !relay.stopped)
    return publicAddress
      ? {
          label: 'Your own tunnel',
          tone: 'accent',
          detail: 'Your address works while the computer that has your inbox is awake.',
        }
      : {
          label: isDevice() ? 'No public address' : 'This computer only',
          tone: 'neutral',
          detail: 'Connect a relay to be reached from anywhere.',
        };
  if (relay.stopped) return { label: 'Relay stopped', tone: 'bad', detail: relay.problem ?? '' };
  if (relay.refused) return { label: 'Refused by the relay', tone: 'bad', detail: relay.problem ?? '' };
  if (relay.outOfReach)
    return {
      label: 'Relay out of reach',
      tone: 'warn',
      detail: `${relay.problem ?? ''} ${OUT_OF_REACH}`.trim(),
    };
  if (relay.state === 'connecting')
    return {
      label: 'Connecting…',
      tone: 'warn',
      detail: relay.problem ?? 'Waiting for the relay to answer.',
    };
  if (relay.backlog)
    return {
      label: `Collecting ${relay.backlog.done.toLocaleString()} of ${relay.backlog.total.toLocaleString()}`,
      tone: 'accent',
      detail: 'Collecting the mail that the relay held for you.',
    };
  if (relay.unpublished > 0)
    return {
      label: 'Online, syncing',
      tone: 'good',
      detail: `The relay does not have your latest replies yet: ${counted(relay.unpublished, 'change')} to go.`,
    };
  const trip = relay.roundTripMs === null ? '' : ` Round trip: ${formatDuration(relay.roundTripMs)}.`;
  return { label: 'Online', tone: 'good', detail: `The relay has your latest replies.${trip}` };
}
