import type { FastifyInstance } from 'fastify';
import { JOIN_PATH } from '../../shared/relay-link.ts';
import type { Addresses, Operator } from './front-page.ts';

export function addFrontPage(app: FastifyInstance, addresses: Addresses, operator: Operator = {}): void {
  for (const path of ['/', JOIN_PATH, `${JOIN_PATH}/`])
    app.get(path, async (_request, response) => {
      // The page needs the bundler, so loading it late lets Node run the rest of the relay from its source.
      const { frontPageHeaders, renderFrontPage } = await import('./front-page.ts');
      return response.headers(frontPageHeaders).send(renderFrontPage(addresses, operator));
    });
}
