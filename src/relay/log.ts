import { type DestinationStream, pino } from 'pino';
import type { Log } from '../shared/log.ts';

/** An error's message can quote user data, so only its type and stack frames are logged. */
function withoutMessage(error: unknown): object {
  if (!(error instanceof Error)) return { type: typeof error };
  const frames = error.stack?.slice(error.stack.indexOf(error.message) + error.message.length) ?? '';
  return { type: error.name, at: frames.match(/(?<=^ {4}at ).*/gm) ?? [] };
}

/** JSON lines that name handles, and nothing that a caller or an owner wrote. */
export function relayLog(
  destination: DestinationStream = process.stderr,
  level: 'info' | 'warn' = 'info',
): Log {
  return pino({ base: null, level, serializers: { err: withoutMessage } }, destination);
}
