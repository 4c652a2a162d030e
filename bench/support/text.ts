/** A seeded generator of numbers in [0, 1). */
export function seeded(seed: number): () => number {
  return () => (seed = (Math.imul(seed, 1_664_525) + 1_013_904_223) >>> 0) / 2 ** 32;
}

const COMMON =
  `the to and of a in for you is that on this with can we it be please have are from at by as will
your our I if would could about when need review report meeting invoice draft schedule budget release contract
summary travel design order update question thanks Thursday Monday team project customer figures attached`.split(
    /\s+/,
  );
const SYLLABLES = 'ba co den fi gal hu jor ka lim mo nex pa qui ros sul ta ven wo yel zu'.split(' ');

/** Word `rank` of a vocabulary of 160,000: real ones first, then made-up ones. */
export function wordAt(rank: number): string {
  if (rank < COMMON.length) return COMMON[rank];
  let word = '';
  for (let rest = rank; rest > 0; rest = Math.floor(rest / SYLLABLES.length))
    word += SYLLABLES[rest % SYLLABLES.length];
  return word;
}

/** Words that follow Zipf's law, as real text does, so that the search index has its real work to do. */
export function prose(random: () => number, characters = 300): string {
  let text = '';
  while (text.length < characters)
    text += wordAt(Math.floor(160_000 ** random()) - 1) + (random() < 0.1 ? '. ' : ' ');
  return text.slice(0, characters);
}
