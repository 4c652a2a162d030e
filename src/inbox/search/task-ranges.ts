// Records which tasks a shard has messages of, so that a search can pass over a shard that has none with a label or flag.

/** Neighbours this close share a range, since a seek costs more than reading past a few tasks. */
const WIDEST_GAP = 16;

type Range = [first: number, last: number];

export const NO_TASKS = '[]';

/** Takes and returns JSON: ranges of the tasks' `seq`, in order. They may include other tasks too. */
export function withTasks(ranges: string, taskSeqs: readonly number[]): string {
  const all = [...(JSON.parse(ranges) as Range[]), ...taskSeqs.map((seq): Range => [seq, seq])];
  const merged: Range[] = [];
  for (const range of all.toSorted((a, b) => a[0] - b[0])) {
    const previous = merged.at(-1);
    if (previous && range[0] <= previous[1] + WIDEST_GAP) previous[1] = Math.max(previous[1], range[1]);
    else merged.push(range);
  }
  return JSON.stringify(merged);
}
