// Every poll brings the same messages again, so the fingerprints of the parts that are in the thread are stored.
import { hash } from 'node:crypto';
import { fingerprintOf, type RemoteMessage, type RemotePart } from '../../a2a/client/remote-task.ts';

/** Prefixes the fingerprint of each part of the thread's last message, whatever its id, if that message is theirs. */
const RECENT_PREFIX = '~';

/** Once the owner has written again, the remote agent may repeat itself and the repeat is shown. */
export function seenAfterOurMessage(seen: string): string {
  return JSON.stringify(
    (JSON.parse(seen) as string[]).filter((fingerprint) => !fingerprint.startsWith(RECENT_PREFIX)),
  );
}

/** Stored fingerprints depend on this form. */
function contentOf(part: RemotePart): string {
  const { filename } = part;
  if ('text' in part) return fingerprintOf({ text: part.text, filename });
  if ('url' in part) return fingerprintOf({ url: part.url, filename });
  if ('data' in part) return fingerprintOf({ data: part.data, filename });
  return fingerprintOf({ raw: 'raw' in part ? hash('sha256', part.raw) : part.digest, filename });
}

export interface NewPart {
  part: RemotePart;
  content: string;
}

/** Picks out what the thread lacks from one copy of the remote task. */
export interface SeenParts {
  /** Equal parts under one id are told apart by their order. */
  unseen(message: RemoteMessage): NewPart[];
  /** Leaves out, once, parts that only repeat the thread's last message. */
  toShow(found: NewPart[]): RemotePart[];
  stored(): string;
}

export function readSeenParts(stored: string): SeenParts {
  const fingerprints = JSON.parse(stored) as string[];
  const seen = new Set(fingerprints.filter((each) => !each.startsWith(RECENT_PREFIX)));
  let recent = fingerprints.filter((each) => each.startsWith(RECENT_PREFIX));
  const counts = new Map<string, number>();

  return {
    unseen: ({ id, parts }) =>
      parts.flatMap((part) => {
        if ('text' in part && part.text.trim() === '') return [];
        const content = contentOf(part);
        const first = fingerprintOf([id, content]);
        const count = counts.get(first) ?? 0;
        counts.set(first, count + 1);
        const fingerprint = count === 0 ? first : `${first}${count}`;
        if (seen.has(fingerprint)) return [];
        seen.add(fingerprint);
        return { part, content };
      }),
    toShow(found) {
      const start = found.findIndex((_, from) =>
        recent.every((each, at) => each === RECENT_PREFIX + found[from + at]?.content),
      );
      const fresh = start < 0 ? found : found.toSpliced(start, recent.length);
      if (fresh.length > 0) recent = found.map(({ content }) => RECENT_PREFIX + content);
      return fresh.map(({ part }) => part);
    },
    stored: (): string => JSON.stringify([...seen, ...recent]),
  };
}
