// What the rows of `width.ts` share: a running inbox behind a relay, and inputs that differ from call to call.
import { startRelayed } from '../support/relayed.ts';
import { sendText } from '../support/servers.ts';
import { prose, seeded } from '../support/text.ts';
import { usedInbox } from '../support/used-inbox.ts';

/** Only `work` is timed. It is given what `prepare` made. */
interface PreparedRow {
  prepare?: () => Promise<unknown>;
  work: (prepared: any) => Promise<unknown>;
  runs?: number;
}
export type Rows = Record<string, PreparedRow | (() => Promise<unknown>)>;

export async function startSetting(size: number) {
  const { home, ids } = await usedInbox(size);
  const relayed = await startRelayed(home);
  const random = seeded(Date.now());
  const text = (characters?: number): string => prose(random, characters);
  const newTask = async (fields = {}): Promise<string> => (await sendText(relayed.laptop, text(), fields)).id;
  return {
    home,
    relayed,
    laptop: relayed.laptop,
    call: relayed.call,
    text,
    word: (): string => text(60).split(/\W+/)[1],
    anyId: (): string => ids[Math.floor(random() * ids.length)],
    newTask,
    /** A row that acts on an open task. */
    onNewTask: (work: (id: string) => Promise<unknown>, runs?: number): PreparedRow => ({
      prepare: () => newTask(),
      work,
      runs,
    }),
  };
}

export type Setting = Awaited<ReturnType<typeof startSetting>>;
