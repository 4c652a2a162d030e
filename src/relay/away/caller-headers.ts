import type { HeaderMap } from '../../a2a/server/http-types.ts';

/** The headers of a JSON request that the relay makes for a caller, with the credentials that the caller gave. */
export const headersFor = ({ authorization, 'x-agent-api-key': apiKey }: HeaderMap): HeaderMap => ({
  authorization,
  'x-agent-api-key': apiKey,
  'content-type': 'application/json',
});
