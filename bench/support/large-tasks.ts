// Two tasks of about 100 MB, within every limit and with no file. Each function returns its task's id.
import { sendText, type Target } from './servers.ts';

async function sendFollowUps(caller: Target, count: number, data: unknown): Promise<string> {
  const { id } = await sendText(caller, 'Tables');
  for (let sent = 0; sent < count; sent++) await sendText(caller, '', { taskId: id, parts: [{ data }] });
  return id;
}

export const sendTables = (caller: Target) =>
  sendFollowUps(
    caller,
    100,
    Array.from({ length: 10_000 }, (_, row) => [row, 'x'.repeat(92)]),
  );

export const sendEmptyObjects = (caller: Target) =>
  sendFollowUps(
    caller,
    850,
    Array.from({ length: 49_000 }, () => ({})),
  );
