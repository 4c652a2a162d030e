import { describe } from 'vitest';
import { cardChecks } from './cards.ts';
import { credentialChecks } from './credentials.ts';
import { envelopeChecks } from './envelope.ts';
import { exactContentChecks } from './exact-content.ts';
import { gatewayChecks } from './invoke-api.ts';
import { listingChecks } from './listing.ts';
import { messageChecks } from './messages.ts';
import { officialClientChecks } from './official-clients.ts';
import { checksOn, type Path } from './path.ts';
import { streamChecks } from './streams.ts';
import { taskChecks } from './tasks.ts';
import { webhookChecks } from './webhooks.ts';

const TOPICS = {
  'official clients': officialClientChecks,
  cards: cardChecks,
  envelope: envelopeChecks,
  credentials: credentialChecks,
  messages: messageChecks,
  'exact content': exactContentChecks,
  tasks: taskChecks,
  listing: listingChecks,
  streams: streamChecks,
  webhooks: webhookChecks,
  gateway: gatewayChecks,
};

/** Declares all that a caller may expect of an address, as tests over this path. */
export function conformanceSuite(path: Path) {
  describe(`A2A, ${path.name}`, () => {
    const check = checksOn(path);
    for (const [topic, declare] of Object.entries(TOPICS))
      declare((title, needs, body) => check(`${topic}: ${title}`, needs, body));
  });
}
