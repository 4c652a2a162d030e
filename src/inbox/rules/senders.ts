// Whom `from:` means in a rule. A search may take a part of a name, since its user sees the results. A rule acts unseen,
// and a newcomer chooses their own handle, so it takes only a whole name or an id.
import { nameKey } from '../../shared/name-key.ts';
import { fold } from '../../shared/words.ts';
import type { Reader } from '../../sqlite/store.ts';
import type { Rename } from '../core/renames.ts';
import { listContacts } from '../directory/contacts.ts';
import { parseQuery, type SenderTerm } from '../search/query.ts';
import { rewriteClauses } from '../search/renames.ts';
import { createNameFinder, type NameFinder } from '../search/scope.ts';

const MOST_SUGGESTED = 3;

export interface Senders {
  /** The ids of the contacts with this whole name or id. */
  called(sender: SenderTerm): string[];
  /** Writes out each part of a name that fits one contact, so that it never comes to mean another. */
  spellOut(match: string): string;
  /** Why a part of a name cannot be written out. */
  problemWith(sender: SenderTerm): string | undefined;
  /** Why the term catches nobody at present. */
  warningAbout(sender: SenderTerm): string | undefined;
  /** Returns the function that makes a query follow a contact to their new name. */
  renamer(rename: Required<Rename>): (match: string) => string;
}

interface Named {
  id: string;
  name: string;
}

const senderIn = (clause: string): SenderTerm | undefined => parseQuery(clause, 0).senders[0];

/** What it returns is good until a contact changes. */
export function readSenders(store: Reader): Senders {
  const contacts = listContacts(store);
  const byId = new Map(contacts.map((contact) => [contact.id, contact]));
  const byName = Map.groupBy(contacts, ({ name }) => nameKey(name));
  let named: NameFinder | undefined;

  /** A removed contact's id still counts, since their old tasks are in a preview. */
  const called = ({ text }: SenderTerm): string[] =>
    byName.get(nameKey(text))?.map(({ id }) => id) ?? (/^contact_\w+$/.test(text) ? [text] : []);

  /** The id stands in for a name that would end its quotes, has no word, or differs from another only by an accent. */
  function clauseFor({ id, name }: Named): string {
    const clause = `from:"${name}"`;
    const sender = /["“”»」]/.test(fold(name)) ? undefined : senderIn(clause);
    const isOwn = sender && called(sender).every((other) => byId.get(other)?.name === name);
    return isOwn ? clause : `from:${id}`;
  }

  /** The clauses for the contacts that have this as a part of their name or address. */
  function fitting(sender: SenderTerm, isPrefix: boolean): string[] {
    if (called(sender).length > 0) return [];
    named ??= createNameFinder(store);
    const found = named({ ...sender, isPrefix }, true).flatMap((id) => byId.get(id) ?? []);
    return [...new Set(found.map(clauseFor))].toSorted();
  }

  const suggested = (clauses: string[]): string => clauses.slice(0, MOST_SUGGESTED).join(' or ');

  return {
    called,

    spellOut: (match) =>
      rewriteClauses(match, (clause) => {
        const sender = senderIn(clause);
        const clauses = sender ? fitting(sender, false) : [];
        return clauses.length === 1 ? clauses[0]! : clause;
      }),

    problemWith(sender) {
      const clauses = fitting(sender, false);
      if (clauses.length < 2) return undefined;
      return `“${sender.text}” fits ${clauses.length} contacts. Name each one that you mean, as in ${suggested(clauses)}.`;
    },

    warningAbout(sender) {
      if (called(sender).some((id) => byId.has(id))) return undefined;
      const clauses = fitting(sender, true);
      const advice = clauses.length > 0 ? ` A rule needs the whole name, as in ${suggested(clauses)}.` : '';
      return `No contact is called “${sender.text}”.${advice}`;
    },

    renamer:
      ({ from, to, contactId }) =>
      (match) =>
        rewriteClauses(match, (clause) => {
          const sender = senderIn(clause);
          if (!sender || nameKey(sender.text) !== nameKey(from) || called(sender).includes(contactId))
            return clause;
          // Another agent's contact may still have the old name.
          const renamed = clauseFor({ id: contactId, name: to });
          return called(sender).length > 0 ? `${clause} ${renamed}` : renamed;
        }),
  };
}
