// Delivers each introduction's request and answers on the due queue, and follows the request until it is decided.
import { isDeepStrictEqual } from 'node:util';
import type { A2aClient } from '../../a2a/client/client.ts';
import { Failure } from '../../a2a/client/failure.ts';
import type { RemoteTask } from '../../a2a/client/remote-task.ts';
import { isTerminal } from '../../a2a/model/a2a-types.ts';
import { ACCEPTED, UNKNOWN_INVITATION } from '../../a2a/model/introductions.ts';
import { backoff, withJitter } from '../../shared/backoff.ts';
import { DAY, MINUTE, SECOND } from '../../shared/clock.ts';
import { LIMITS } from '../../shared/limits.ts';
import type { Transaction } from '../../sqlite/store.ts';
import { createDueQueue } from '../core/due-queue.ts';
import { connectionOf, type IntroductionRow, isUnderWay } from '../directory/connections.ts';
import { contactById } from '../directory/contacts.ts';
import type { TaskCore } from '../tasks/task-core.ts';
import { oneLine } from '../tasks/text.ts';
import { type CallInbox, mayPass, RETRY, sendIntroduction } from './calls.ts';
import { isBlocked } from './contacts.ts';
import type { Exchange } from './exchange.ts';
import { DECLINED_TEXT } from './requests.ts';

const RECHECK_RELAY = { firstMs: 50, longestMs: MINUTE };
/** About three seconds' worth, after which the owner is told why nothing happens. */
const QUIET_RECHECKS = 6;

/** Stores what came of a call, given the row as it then is. */
type Outcome = (tx: Transaction, row: IntroductionRow) => void;

function reasonIn({ status }: RemoteTask): string {
  const text = status?.parts.find((part) => 'text' in part)?.text;
  return text && text !== DECLINED_TEXT ? ` Their inbox says: “${oneLine(text, 300)}”` : '';
}

/** `isPublished` says whether the owner's relay, if they have one, knows of every nonce and key. */
export function startSender(
  core: TaskCore,
  callInbox: CallInbox,
  exchange: Exchange,
  isPublished: () => boolean,
): void {
  const { store, clock, settings } = core;
  const stop = new AbortController();
  const read = (seq: number): IntroductionRow | undefined =>
    store.sql<IntroductionRow>('SELECT * FROM introductions WHERE seq = ?').get(seq);

  function afterRequest(task: RemoteTask): Outcome {
    return (tx, row) => {
      const { state, status, taskId } = task;
      if (status?.offeredKey) return exchange.takeOfferedKey(tx, row, status.offeredKey);
      const delivered = { requestId: null, remoteTaskId: taskId };
      const isAccepted = status?.parts.some(
        (part) => 'data' in part && isDeepStrictEqual(part.data, ACCEPTED),
      );
      if (isAccepted && row.ownAddress !== null)
        return exchange.advance(tx, row, { ...delivered, state: 'proving' });
      if (isAccepted)
        return exchange.fail(tx, row, 'failed', 'They accepted, but their key was not collected in time.');
      if (state === 'rejected' && row.invitation === null)
        return exchange.fail(tx, row, 'declined', `They declined.${reasonIn(task)}`);
      if (isTerminal(state) || taskId === null)
        return exchange.fail(tx, row, 'failed', `Your request was not accepted.${reasonIn(task)}`);
      // A request that stays unanswered is polled less and less often.
      const quietMs = clock.now() - (row.expiresAt - LIMITS.introductionMs);
      const nextAttemptAt =
        clock.now() + withJitter(Math.min(Math.max(quietMs / 4, SECOND / 2), RETRY.longestMs));
      if (row.requestId === null) exchange.schedule(tx, row, { failures: 0, problem: null, nextAttemptAt });
      else exchange.advance(tx, row, { ...delivered, nextAttemptAt });
    };
  }

  function afterRefusedAnswer(reason: string): Outcome {
    return (tx, row) => {
      // With their key here, this was a repeat of the last message. While asking, it answered a request that was false.
      if (row.hasTheirKey || row.state === 'asking') exchange.advance(tx, row, { answerId: null });
      else
        exchange.fail(
          tx,
          row,
          'failed',
          `The inbox at ${row.address} did not confirm this introduction.${reason}`,
        );
    };
  }

  function afterFailure(failure: Failure): Outcome {
    const { kind, message, retryAfterMs = 0 } = failure;
    return (tx, row) => {
      // An address that has never answered may be mistyped.
      const isFirst = row.answerId === null && row.requestId !== null;
      if (mayPass(failure) && !(kind === 'no-agent' && isFirst)) {
        const nextAttemptAt =
          clock.now() + Math.min(Math.max(backoff(row.failures, RETRY), retryAfterMs), DAY);
        exchange.schedule(tx, row, { failures: row.failures + 1, problem: message, nextAttemptAt });
      } else if (kind === 'no-agent' && row.invitation !== null)
        // A private agent answers a dead invitation as if it were not there.
        exchange.fail(tx, row, 'failed', UNKNOWN_INVITATION);
      else if (row.answerId === null) exchange.fail(tx, row, 'failed', message);
      else afterRefusedAnswer(` ${message}`)(tx, row);
    };
  }

  async function call(agent: A2aClient, row: IntroductionRow): Promise<Outcome> {
    const { nonce, theirNonce: proof, ownAddress: from, answerId, requestId } = row;
    if (answerId !== null && proof !== null && from !== null) {
      const answer = { nonce, from, proof, key: row.keyToGive ?? undefined };
      const task = await sendIntroduction(agent, answerId, 'This answers an introduction.', answer);
      if (task.state === 'rejected') return afterRefusedAnswer(reasonIn(task));
      return (tx, current) => exchange.advance(tx, current, { answerId: null });
    }
    if (requestId === null) return afterRequest(await agent.get(row.remoteTaskId ?? '', 0));
    const request = {
      nonce,
      from: from ?? undefined,
      handle: settings.get().handle,
      invitation: row.invitation ?? undefined,
    };
    return afterRequest(
      await sendIntroduction(agent, requestId, row.note || 'I would like to connect.', request),
    );
  }

  async function step(row: IntroductionRow): Promise<Outcome> {
    const { address, answerId, requestId, expiresAt, failures } = row;
    const now = clock.now();
    if (isBlocked(contactById(store, row.contactId)))
      return (tx) => exchange.fail(tx, row, 'failed', 'You blocked them.');
    if (now >= expiresAt)
      return (tx) =>
        exchange.fail(
          tx,
          row,
          'failed',
          `Nothing was heard from them for ${LIMITS.introductionMs / DAY} days.`,
        );
    const mustSend = answerId !== null || requestId !== null;
    if (!mustSend && row.state !== 'asking')
      return (tx) =>
        exchange.schedule(tx, row, { problem: null, nextAttemptAt: Math.min(expiresAt, now + DAY) });
    // They may use the nonce or the key at once, and this laptop may be asleep by then.
    if (mustSend && !isPublished()) {
      const problem = failures < QUIET_RECHECKS ? null : 'Intray is waiting to reach your relay.';
      const nextAttemptAt = now + backoff(failures, RECHECK_RELAY);
      return (tx) => exchange.schedule(tx, row, { failures: failures + 1, problem, nextAttemptAt });
    }
    // A key that the owner has there gets their request in, and tells the other owner who asks.
    const connection = connectionOf(store, row.contactId);
    const key = answerId === null && connection?.address === address ? connection.key : null;
    return callInbox({ address, key, signal: stop.signal }, (inbox) => call(inbox, row)).catch(
      (error: unknown) => (error instanceof Failure ? afterFailure(error) : Promise.reject(error)),
    );
  }

  const queue = createDueQueue(core, {
    table: 'introductions',
    async run(seq) {
      const row = read(seq);
      if (!row || !isUnderWay(row)) return;
      const outcome = await step(row);
      if (stop.signal.aborted) return;
      await store.write((tx) => {
        // If the owner or the other side has moved it on meanwhile, it is due again. Every call is safe to repeat.
        const current = read(seq);
        if (current && isDeepStrictEqual({ ...current, nextAttemptAt: 0 }, { ...row, nextAttemptAt: 0 }))
          outcome(tx, current);
      });
    },
    wakeSql: 'UPDATE introductions SET nextAttemptAt = :now WHERE nextAttemptAt > :now',
    onStop: () => stop.abort(),
  });
  exchange.events.on('change', queue.rescan);
}
