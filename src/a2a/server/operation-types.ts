import type { TaskSnapshot } from '../model/a2a-types.ts';
import type { Caller } from './auth/authorize.ts';
import type { Cost } from './limits/rate-limiter.ts';
import type { DirectoryIndex } from './auth/directory-index.ts';
import type { Backend, RequestContext } from '../backend.ts';
import type { Codec } from '../codecs/codec.ts';

export interface OperationContext {
  backend: Backend;
  directoryIndex: DirectoryIndex;
  caller: Caller;
  /** It came with no credentials. Held mail from a forgotten key is filed as anonymous, but did not. */
  isAnonymous: boolean;
  call: RequestContext;
  codec: Codec;
}

export interface Result {
  kind: 'result';
  json: string;
  status: number;
}

/** Answer once the task settles or the time is up. */
export interface Wait {
  kind: 'wait';
  taskId: string;
  historyLength: number | undefined;
  waitMs: number;
  answer(task: TaskSnapshot, codec: Codec): Result;
}

export interface Stream {
  kind: 'stream';
  taskId: string;
  historyLength: number | undefined;
  /** A subscription needs an open task, and outlasts a question that was asked before it. */
  isSubscription: boolean;
}

/** It holds nothing of the request, so that a large body is freed while its sender waits. */
export type OperationResult = Result | Wait | Stream;

export interface Operation {
  cost: Cost;
  opensStream?: true;
  /** What held mail may still do once its sender is refused. */
  carriesMessage?: true;
  run(context: OperationContext, params: unknown): Promise<OperationResult>;
}

export function result(json: string, status = 200): Result {
  return { kind: 'result', json, status };
}
