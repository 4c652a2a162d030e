// Answers a browser at an agent's address. A relay runs this itself, even while the laptop is connected.
import { IntrayError } from '../../../shared/errors.ts';
import { buildCard } from '../../card.ts';
import { type CardSummary, summaryOf } from '../../card-summary.ts';
import { agentNotFound } from '../auth/authorize.ts';
import type { DirectoryIndex } from '../auth/directory-index.ts';
import { PLAIN_FRAMING } from '../error-responses.ts';
import type { ResponseWriter } from '../http-types.ts';
import type { Route } from '../routes.ts';
import { pageHeaders } from './headers.ts';
import { INLINE, renderPage } from './template.ts';
import { type OutOfOffice, visibleNote } from '../../model/out-of-office.ts';

const HEADERS = { ...pageHeaders(INLINE), vary: 'A2A-Version, Accept' };

export function servePage(
  indexOf: () => DirectoryIndex,
  { handle, slug }: Route,
  at: number,
  reply: ResponseWriter,
): void {
  let card: CardSummary;
  let isListed: boolean;
  let agentPath: string;
  let outOfOffice: OutOfOffice | undefined;
  try {
    const directoryIndex = indexOf();
    const agent = directoryIndex.agentAt(handle, slug);
    if (!agent || agent.visibility === 'private') throw agentNotFound();
    card = summaryOf(buildCard(directoryIndex.directory, agent, { extended: false, version: '1.0' }));
    isListed = agent.visibility === 'public';
    agentPath = slug === null ? `${agent.slug}/` : '';
    outOfOffice = visibleNote(directoryIndex.directory.outOfOffice, { at, isStranger: true });
  } catch (error) {
    if (!(error instanceof IntrayError)) throw error;
    return reply.send(PLAIN_FRAMING.error(error).status, HEADERS, renderPage({ error }));
  }
  reply.send(200, HEADERS, renderPage({ card, isListed, agentPath, outOfOffice }));
}
