// The mark of a local request. It is apart from the schemas so that the window loads no zod.
import type { Direction } from './tasks.ts';

/**
 * Whether a program on this computer made the task, to ask or tell its owner. Mail cannot imitate this, since intake
 * never sets a direction. Whatever acts on tasks for the owner, in bulk or off this computer, must leave these alone.
 */
export const isLocal = ({ direction }: { direction: Direction }): boolean => direction === 'local';

/** The same test, as a condition on `tasks`. */
export const IS_LOCAL = `direction = 'local'`;
