import type { Delivery } from '../../contract/webhooks.ts';
import type { JsonObject, TaskSnapshot, WebhookView } from '../model/a2a-types.ts';
import type { Cost } from './limits/rate-limiter.ts';
import type { RequestContext, TaskPage } from '../backend.ts';

/** What an operation found or did. bindings/serialize.ts turns it into JSON. */
export type Result =
  | { kind: 'task' | 'sent' | 'invoked'; task: TaskSnapshot }
  | { kind: 'tasks'; page: TaskPage; pageSize: number }
  | { kind: 'webhook'; webhook: WebhookView }
  | { kind: 'webhooks'; webhooks: WebhookView[]; nextPageToken: string }
  | { kind: 'delivery'; delivery: Delivery }
  | { kind: 'deliveries'; deliveries: Delivery[] }
  | { kind: 'card'; card: JsonObject }
  | { kind: 'uploaded'; fileId: string }
  | { kind: 'empty' };

/** Respond with the task once it is terminal or interrupted, or the time is up. */
export interface Wait {
  kind: 'wait';
  taskId: string;
  historyLength: number | undefined;
  waitMs: number;
  resultKind: 'sent' | 'invoked';
}

export interface Stream {
  kind: 'stream';
  taskId: string;
  historyLength: number | undefined;
  /** SubscribeToTask fails on a terminal task, and stays open on an input-required one. A streaming send closes on both. */
  isSubscription: boolean;
}

/** It refers to nothing in the request, so that a large body is freed while its sender waits. */
export type OperationResult = Result | Wait | Stream;

export interface Operation {
  cost: Cost;
  opensStream?: true;
  isReadOnly?: true;
  /** Only these operations are replayed for a sender who is no longer authorized. */
  carriesMessage?: true;
  run(context: RequestContext, params: unknown): Promise<OperationResult>;
}
