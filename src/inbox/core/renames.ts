import type { Transaction } from '../../sqlite/store.ts';

/** A label's new name or, with `contactId`, a contact's. */
export interface Rename {
  from: string;
  to: string;
  contactId?: string;
}

/** Keeps what names labels and contacts, such as a saved search, in step. It runs once the new name is stored. */
export type FollowRename = (tx: Transaction, rename: Rename) => void;
