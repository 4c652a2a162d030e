/** An agent's A2A address under a base URL. */
export function addressOf(base: string, handle: string, agentSlug: string): string {
  return `${base}/a2a/${handle}/${agentSlug}/`;
}
