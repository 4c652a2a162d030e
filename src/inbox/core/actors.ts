import type { Actor } from '../../contract/api.ts';

/** The author of what this actor writes. */
export const authorFor = (actor: Actor): string => (actor.kind === 'owner' ? 'owner' : actor.name);

/** Tells one session of a local agent from another. It is stored with what only that session may use. */
export const sessionOf = (actor: Actor): string =>
  actor.kind === 'owner' ? 'owner' : JSON.stringify([actor.name, actor.session]);
