import { addressOf } from '../../../shared/address.ts';
import { hashKey } from '../../../shared/key-hash.ts';
import type { Directory, DirectoryAgent, DirectoryContact, DirectoryKey } from '../../directory.ts';

/** A directory, indexed for requests. */
export class DirectoryIndex {
  readonly directory: Directory;
  readonly idSecret: Buffer;
  readonly agents: Map<string, DirectoryAgent>;
  readonly contacts: Map<string, DirectoryContact>;
  readonly keysByHash: Map<string, DirectoryKey>;
  readonly #contactsByFirstTask = new Map<string, DirectoryContact>();
  readonly #agentsBySlug = new Map<string, DirectoryAgent>();
  readonly #builtInContacts = new Map<string, DirectoryContact>();

  constructor(directory: Directory) {
    this.directory = directory;
    this.idSecret = Buffer.from(directory.idSecret, 'base64url');
    this.agents = new Map(directory.agents.map((agent) => [agent.id, agent]));
    this.contacts = new Map(directory.contacts.map((contact) => [contact.id, contact]));
    this.keysByHash = new Map(directory.keys.map((key) => [key.hash, key]));
    for (const agent of directory.agents)
      for (const alias of agent.aliases) this.#agentsBySlug.set(alias, agent);
    for (const agent of directory.agents) this.#agentsBySlug.set(agent.slug, agent);
    for (const contact of directory.contacts) {
      if (contact.kind !== 'caller') this.#builtInContacts.set(`${contact.kind} ${contact.agentId}`, contact);
      if (contact.firstTaskHash) this.#contactsByFirstTask.set(contact.firstTaskHash, contact);
    }
  }

  agentAt(handle: string | null, slug: string | null): DirectoryAgent | undefined {
    const { directory } = this;
    if (handle !== null && handle !== directory.handle && !directory.formerHandles.includes(handle))
      return undefined;
    return slug === null ? this.agents.get(directory.defaultAgentId) : this.#agentsBySlug.get(slug);
  }

  builtInContact(kind: 'anonymous' | 'owner', agentId: string): DirectoryContact | undefined {
    return this.#builtInContacts.get(`${kind} ${agentId}`);
  }

  /** The contact that the owner has made of this anonymous task's sender, if any. */
  contactWhoSent(taskId: string): DirectoryContact | undefined {
    return this.#contactsByFirstTask.size > 0 ? this.#contactsByFirstTask.get(hashKey(taskId)) : undefined;
  }

  addressOf(agent: DirectoryAgent): string {
    return addressOf(this.directory.baseUrl, this.directory.handle, agent.slug);
  }
}

const indexes = new WeakMap<Directory, DirectoryIndex>();

/** A directory is the same object until something in it changes, so each is indexed once. */
export function indexOf(directory: Directory): DirectoryIndex {
  let directoryIndex = indexes.get(directory);
  if (!directoryIndex) indexes.set(directory, (directoryIndex = new DirectoryIndex(directory)));
  return directoryIndex;
}
