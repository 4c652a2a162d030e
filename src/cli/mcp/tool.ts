import type { CallToolResult, ToolAnnotations } from '@modelcontextprotocol/server';
import { z } from 'zod';
import type { CallApi } from '../../contract/api.ts';
import { harmlessJson } from '../terminal.ts';
import { UNTRUSTED } from './views.ts';
import type { Transfers } from '../client.ts';

/** The state kept for one connected MCP host. */
export interface McpSession {
  /** The latest entry that the host has read in each task, so that it cannot answer while a message is unread. */
  seenEntries: Map<string, number>;
  claimed: Set<string>;
  /** Has the question withdrawn when this process ends, however it does. */
  holdQuestion: (id: string) => void;
  pageTokens: number;
  /** The text file that the host is paging through, cached so that each page does not fetch it again. */
  openFile?: { id: string; file: number; text: string };
}

export interface Tool<Input extends z.ZodObject = z.ZodObject> {
  name: string;
  description: string;
  input: Input;
  annotations: ToolAnnotations;
  /** `call` acts as a local agent, and stops when the host cancels. */
  run(
    input: z.output<Input>,
    call: CallApi,
    session: McpSession,
    transfers: Transfers,
  ): Promise<CallToolResult>;
}

export const tool = <Input extends z.ZodObject>(spec: Tool<Input>): Tool => spec as unknown as Tool;

export const READS = { readOnlyHint: true, openWorldHint: false };
export const SENDS = { destructiveHint: true, openWorldHint: true };

export const cursor = z.string().optional().describe("The previous page's next_cursor");
export const taskId = z.string().trim().toLowerCase().describe("The task's id");
export const inbox = z.string().optional().describe("One of the owner's inboxes, such as main");

export function result(value: object): CallToolResult {
  return { content: [{ type: 'text', text: harmlessJson(value) }] };
}

/** A result with senders' text, marked with a warning that the text is untrusted. */
export function markedResult(value: object): CallToolResult {
  return result({ notice: UNTRUSTED, ...value });
}
