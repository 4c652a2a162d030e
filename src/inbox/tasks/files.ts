// The files in a task's messages.
import type { Message, Part, WirePart } from '../../a2a/model/a2a-types.ts';
import type { Transaction } from '../../sqlite/store.ts';
import { storeWhole } from '../files/file-store.ts';

/** Stores the files of parts that are already in memory as base64, for a message of the same transaction. */
export function storeParts(tx: Transaction, parts: readonly WirePart[]): Part[] {
  return parts.map((part) => {
    if (!('raw' in part)) return part;
    const { raw, ...details } = part;
    return { ...details, ...storeWhole(tx, Buffer.from(raw, 'base64')) };
  });
}

/** A link to a file counts too. */
export const hasFile = (parts: readonly Part[]): boolean =>
  parts.some((part) => 'file' in part || 'url' in part);

/** The approximate size of a message, for quotas: its JSON, and its files at their size. */
export function weigh(message: Message, json = JSON.stringify(message)): number {
  let bytes = json.length;
  for (const part of message.parts) if ('file' in part) bytes += part.size;
  return bytes;
}
