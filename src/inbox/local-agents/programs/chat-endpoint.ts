// The responder that asks an OpenAI-compatible chat endpoint.
import { createInterface } from 'node:readline';
import { Readable } from 'node:stream';
import { createParser } from 'eventsource-parser';
import { z } from 'zod';
import { formatBytes } from '../../../shared/limits.ts';
import { RESPONDER_LIMITS } from '../../../contract/responders.ts';
import type { GuardedClient } from '../../../shared/http/guarded-client.ts';
import { capBytes } from '../../../shared/http/cap-bytes.ts';
import { explainFailure } from '../../../shared/http/network-errors.ts';
import type { ProgramOutput, Run, Server } from '../run-input.ts';
import { ollamaEvent, ollamaRoute, wholePromptOptions } from './ollama.ts';
import { systemPromptOf, conversationOf, parseModelOutput, replyTokens, tooLongHint } from './prompt.ts';

const modelOutput = z.object({
  content: z.string().nullish(),
  // Ollama has the first name; llama.cpp and LM Studio have the second.
  reasoning: z.string().nullish(),
  reasoning_content: z.string().nullish(),
});

/** A whole answer, or one event of a stream. An error can come in either, under status 200. */
const completion = z.object({
  error: z
    .union([z.string(), z.object({ message: z.string() }).transform(({ message }) => message)])
    .nullish(),
  choices: z
    .array(
      z.object({
        delta: modelOutput.nullish(),
        message: modelOutput.nullish(),
        finish_reason: z.string().nullish(),
      }),
    )
    .optional(),
});
type Completion = z.infer<typeof completion>;

const INCOMPLETE_REASONS: Record<string, string> = {
  length:
    'The model ran out of room in the middle of its answer. Raise its context length or its token limit.',
  content_filter: "The provider's content filter stopped the answer.",
};

/** Accepts the server's address, its `/v1` URL or the whole endpoint. */
function endpointOf(url: string): string {
  const base = url.replace(/\/chat\/completions$/, '').replace(/\/api\/(?:chat|generate)$/, '');
  return `${base}${new URL(base).pathname === '/' ? '/v1' : ''}/chat/completions`;
}

function parse(text: string, schema: z.ZodType<Completion>): Completion | undefined {
  try {
    return schema.parse(JSON.parse(text));
  } catch {
    return undefined;
  }
}

async function readEvents(body: ReadableStream<BufferSource>, onData: (data: string) => void): Promise<void> {
  const parser = createParser({
    onEvent: ({ data }) => onData(data),
    // Some versions of llama.cpp send an error in a non-standard `error:` field.
    onError({ field, value }) {
      if (field === 'error') onData(`{"error":${value}}`);
    },
  });
  try {
    for await (const text of body.pipeThrough(new TextDecoderStream())) parser.feed(text);
  } catch (error) {
    throw new Error(explainFailure(error));
  }
  parser.feed('\n\n');
}

async function readLines(body: ReadableStream<BufferSource>, onLine: (line: string) => void): Promise<void> {
  const input = Readable.from(body.pipeThrough(new TextDecoderStream()));
  for await (const line of createInterface({ input, crlfDelay: Infinity })) if (line !== '') onLine(line);
}

export async function runChat(
  server: Server & { model: string },
  run: Run,
  client: GuardedClient,
): Promise<ProgramOutput> {
  const { input, signal, onChunk } = run;
  const { origin, hostname } = new URL(server.url);
  const headers = { ...(server.key && { authorization: `Bearer ${server.key}` }) };
  const request = (url: string, init?: RequestInit): Promise<Response> =>
    client.fetch(new URL(url), { headers, signal, ...init }, [hostname]).catch((error: unknown) => {
      throw new Error(`Could not reach ${origin}. ${explainFailure(error)} Is the server running?`);
    });
  // No `tools`: the model can do nothing but write.
  const messages = [
    { role: 'system', content: systemPromptOf(input, JSON.stringify) },
    ...(await conversationOf(run)),
  ];
  const ollama = await ollamaRoute(endpointOf(server.url), request);
  const endpoint = ollama ?? endpointOf(server.url);
  const response = await request(endpoint, {
    method: 'POST',
    headers: { ...headers, 'content-type': 'application/json' },
    body: JSON.stringify({
      model: server.model,
      messages,
      stream: true,
      ...(ollama && wholePromptOptions(messages)),
    }),
  });
  if (response.status >= 300 && response.status < 400) {
    await response.body?.cancel();
    throw new Error(
      `${endpoint} redirects to ${response.headers.get('location')}. Give that address instead.`,
    );
  }
  const { outputBytes } = RESPONDER_LIMITS;
  const body = response.body?.pipeThrough(
    capBytes(outputBytes, () => new Error(`${origin} sent more than ${formatBytes(outputBytes)}.`)),
  );

  const passOn = replyTokens(onChunk);
  let output = '';
  let reasoning = '';
  let finishReason: string | undefined;

  function take(text: string): void {
    if (text === '[DONE]') return void (finishReason ??= 'stop');
    const { error, choices } = parse(text, ollama ? ollamaEvent : completion) ?? {};
    if (error || !response.ok) {
      const status = response.ok ? 'an error' : `HTTP ${response.status}`;
      const hint =
        response.status === 401 ? ' Check the key.' : tooLongHint(error ?? '', input, server.model);
      throw new Error(`${endpoint} answered with ${status}: ${(error || text).trim().slice(0, 1000)}${hint}`);
    }
    if (!choices)
      throw new Error(`${endpoint} is not a chat endpoint. It answered: ${text.trim().slice(0, 200)}`);
    const { delta, message, finish_reason } = choices[0] ?? {};
    const piece = delta ?? message;
    reasoning += piece?.reasoning ?? piece?.reasoning_content ?? '';
    output += piece?.content ?? '';
    finishReason = finish_reason || (message ? 'stop' : finishReason);
    if (piece?.content) passOn(piece.content);
  }

  const isStream = response.ok && response.headers.get('content-type')?.includes('text/event-stream');
  if (isStream && body) await readEvents(body, take);
  else if (ollama && response.ok && body) await readLines(body, take);
  else take(await new Response(body).text());

  const result = parseModelOutput(output);
  if (finishReason === undefined && output !== '')
    throw new Error(`${endpoint} broke off in the middle of its answer.`);
  if (finishReason !== undefined && Object.hasOwn(INCOMPLETE_REASONS, finishReason))
    throw new Error(INCOMPLETE_REASONS[finishReason]);
  if (result.text === '' && result.kind !== 'decline')
    throw new Error('The model wrote nothing. The thread and the notes may be longer than its context.');
  return { ...result, thought: reasoning || result.thought };
}
