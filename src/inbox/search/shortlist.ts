// A cheap first pass that picks, from many queries, the few that a task could match.
import type { Candidate, Matcher } from './matcher.ts';

const SLOTS = 4096;

/** A rolling hash of the last three characters: each step shifts a third of the slot's 12 bits out. */
const nextSlot = (slot: number, code: number): number => ((slot << 4) ^ code) & (SLOTS - 1);

const trigramAt = (text: string, at: number): number =>
  [0, 1, 2].reduce((slot, offset) => nextSlot(slot, text.charCodeAt(at + offset)), 0);

/** An id ends in random characters, and so can be treated as one more run of three. */
const slotOfId = (id: string): number => trigramAt(id, id.length - 3);

function slotsOf({ neededWords, onlySender }: Matcher): number[] {
  const slots = neededWords.flatMap((word) =>
    Array.from({ length: word.length - 2 }, (_, at) => trigramAt(word, at)),
  );
  return onlySender === undefined ? slots : [...slots, slotOfId(onlySender)];
}

/**
 * Returns the function that keeps the items that may match, in their order. It reads the text once, into a Bloom filter
 * of its runs of three characters, where each query would otherwise scan it.
 */
export function createShortlist<Item extends { matcher: Matcher }>(
  items: readonly Item[],
): (candidate: Candidate) => Item[] {
  const slotLists = items.map(({ matcher }) => slotsOf(matcher));
  // One flat array stays in the processor's cache between tasks, as a hundred small ones do not.
  const needed = Uint16Array.from(slotLists.flat());
  let total = 0;
  const ends = Uint32Array.from(slotLists, ({ length }) => (total += length));
  const filter = new Uint8Array(SLOTS);

  return ({ task, messages }) => {
    filter.fill(0);
    filter[slotOfId(task.contactId)] = 1;
    for (const { folded } of messages)
      for (let at = 0, slot = 0; at < folded.length; at++) {
        slot = nextSlot(slot, folded.charCodeAt(at));
        filter[slot] = 1;
      }

    const kept: Item[] = [];
    for (let index = 0, at = 0; index < items.length; index++) {
      const end = ends[index]!;
      while (at < end && filter[needed[at]!] === 1) at += 1;
      if (at === end) kept.push(items[index]!);
      at = end;
    }
    return kept;
  };
}
