// Ollama's OpenAI route cuts a long prompt from the front, in silence. Only its own route can forbid that.
import { z } from 'zod';

/** Ollama loads the model again whenever the context's size changes, so sizes go in steps. */
const CONTEXT_STEP = 8192;
const ANSWER_TOKENS = 6144;
/** Prose takes about four bytes a token. Numbers and some scripts take fewer. */
const BYTES_PER_TOKEN = 2;

const version = z.object({ version: z.string().regex(/^\d+\.\d+/) });

const line = z.object({
  error: z.string().optional(),
  message: z.object({ content: z.string().optional(), thinking: z.string().optional() }).optional(),
  done: z.boolean().optional(),
  done_reason: z.string().optional(),
});

/** Returns Ollama's own chat route if the OpenAI-style endpoint is an Ollama's. */
export async function ollamaRoute(
  endpoint: string,
  get: (url: string) => Promise<Response>,
): Promise<string | undefined> {
  const base = /^(.*)\/v1\/chat\/completions$/.exec(endpoint)?.[1];
  if (base === undefined) return undefined;
  const response = await get(`${base}/api/version`);
  return version.safeParse(await response.json().catch(() => null)).success ? `${base}/api/chat` : undefined;
}

/** Asks for a context that holds the prompt and an answer, and for an error if the model's own is smaller. */
export function wholePromptOptions(messages: { content: string }[]): object {
  const tokens = messages.reduce((sum, { content }) => sum + Buffer.byteLength(content) / BYTES_PER_TOKEN, 0);
  const num_ctx = Math.ceil((tokens + ANSWER_TOKENS) / CONTEXT_STEP) * CONTEXT_STEP;
  return { truncate: false, shift: false, options: { num_ctx } };
}

/** Rewrites one line of Ollama's stream as the same event of an OpenAI stream. */
export const ollamaEvent = line.transform(({ error, message, done, done_reason }) => ({
  error,
  choices:
    (message ?? done) === undefined
      ? undefined
      : [
          {
            delta: { content: message?.content, reasoning: message?.thinking },
            finish_reason: done ? (done_reason ?? 'stop') : null,
          },
        ],
}));
