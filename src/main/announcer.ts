// Batches arriving mail into the text of desktop notifications.
import type { TaskSummary } from '../contract/tasks.ts';
import { type Clock, SECOND } from '../shared/clock.ts';
import { formatCount } from '../shared/limits.ts';
import { senderName, shortLine } from '../shared/owner-text.ts';

interface Arrival {
  count: number;
  latest: Pick<TaskSummary, 'id' | 'subject' | 'preview' | 'priority' | 'reminder'> & {
    contact: { name: string; statedName?: string };
  };
}

export interface Announcement {
  title: string;
  body: string;
  /** Null for the notice of waiting requests, which opens Requests. */
  taskId: string | null;
  isSilent?: true;
}

/** Mail with gaps shorter than this is one burst, such as what the relay held during sleep. */
const QUIET_MS = 2 * SECOND;
/** A burst that never ends is still announced this often. */
const LONGEST_WAIT_MS = 60 * SECOND;

function describe({ count, latest }: Arrival): Announcement {
  const sender = shortLine(senderName(latest.contact), 60);
  if (latest.reminder?.isDue) {
    const title = `No answer from ${sender}${count > 1 ? `, and ${count - 1} more to see` : ''}`;
    return { title, body: shortLine(latest.subject, 160), taskId: latest.id };
  }
  const text = shortLine(latest.preview || latest.subject, 160);
  if (count === 1) return { title: sender, body: text, taskId: latest.id };
  const which = latest.priority === 'high' ? 'High priority' : 'Latest';
  return { title: `${count} new messages`, body: `${which} from ${sender}: ${text}`, taskId: latest.id };
}

export function describeRequests(count: number): Announcement {
  const title = count === 1 ? '1 request is waiting' : `${formatCount(count)} requests are waiting`;
  return { title, body: 'Approve or decline them in Requests.', taskId: null, isSilent: true };
}

/** Gathers arrivals, so that a burst makes one announcement. It names a task of high priority before a later one. */
export function createAnnouncer(
  clock: Clock,
  show: (announcement: Announcement) => void,
): (arrival: Arrival) => void {
  let burst: (Arrival & { deadline: number; cancel(): void }) | undefined;
  return ({ count, latest: next }) => {
    burst?.cancel();
    const latest = burst?.latest.priority === 'high' && next.priority !== 'high' ? burst.latest : next;
    const total = (burst?.count ?? 0) + count;
    const deadline = burst?.deadline ?? clock.now() + LONGEST_WAIT_MS;
    const cancel = clock.after(Math.min(QUIET_MS, deadline - clock.now()), () => {
      burst = undefined;
      show(describe({ count: total, latest }));
    });
    burst = { count: total, latest, deadline, cancel };
  };
}
