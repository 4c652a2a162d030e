// Takes an introduction's messages in. A request becomes a task, and any other leaves nothing but its id.
import type { IncomingSend, RequestContext } from '../../a2a/backend.ts';
import {
  type IntroductionAnswer,
  type IntroductionRequest,
  INTRODUCTIONS_EXTENSION,
  UNKNOWN_INVITATION,
  UNKNOWN_PROOF,
} from '../../a2a/model/introductions.ts';
import { defaultContextId } from '../../a2a/model/new-task.ts';
import { IntrayError } from '../../shared/errors.ts';
import type { Transaction } from '../../sqlite/store.ts';
import { introductionOf, type IntroductionRow, isUnderWay } from '../directory/connections.ts';
import { contactById, contactNamed } from '../directory/contacts.ts';
import { announceArrival } from '../tasks/announce.ts';
import { endTask } from '../tasks/answers.ts';
import type { Intake, Received } from '../tasks/intake.ts';
import { type Claim, saveClaim } from '../tasks/introductions.ts';
import { requireTask } from '../tasks/rows.ts';
import type { TaskCore } from '../tasks/task-core.ts';
import { checkClaimed, isBlocked } from './contacts.ts';
import type { Exchange } from './exchange.ts';
import { findInvitation, type InvitationRow } from './invitations.ts';
import { handleIn } from './names.ts';
import { knownAsker, type Request, type Requests, requestsWith } from './requests.ts';

/** The task is stored as rejected, which is also what a caller sees whose message a relay had acknowledged. */
const denied = (send: IncomingSend, reason: string): IncomingSend => ({
  ...send,
  denial: { reason, rejectsTask: true },
});

export function withIntroductions(
  core: TaskCore,
  exchange: Exchange,
  requests: Requests,
  intake: Intake,
): Intake {
  const { clock, changes, directory } = core;

  function acknowledge(tx: Transaction, context: RequestContext, send: IncomingSend): Received {
    const { operationId: id, message } = send;
    tx.sql(
      `INSERT OR IGNORE INTO deletedTasks (id, state, at, contactId, contextId) VALUES (?, 'completed', ?, ?, ?)`,
    ).run(id, clock.now(), context.contact.id, message.contextId ?? defaultContextId(id));
    // Intake now takes the message for a retry, and says that its task has ended.
    return intake(tx, context, send);
  }

  function receiveAnswer(
    tx: Transaction,
    context: RequestContext,
    send: IncomingSend,
    answer: IntroductionAnswer,
  ): Received {
    if (tx.sql('SELECT 1 FROM deletedTasks WHERE id = ?').get(send.operationId))
      return intake(tx, context, send);
    const row = tx.sql<IntroductionRow>('SELECT * FROM introductions WHERE nonce = ?').get(answer.proof);
    if (!row || isBlocked(contactById(tx, row.contactId)))
      return intake(tx, context, denied(send, UNKNOWN_PROOF));
    // Otherwise whoever was asked could pass the request on to a third inbox, and stand between the two.
    if (answer.from !== row.address) {
      exchange.fail(
        tx,
        row,
        'failed',
        `The answer came in the name of another address, ${answer.from}, so no key was sent.`,
      );
      return intake(tx, context, denied(send, 'This introduction is with another address.'));
    }
    exchange.takeAnswer(tx, row, answer);
    requests.closeFrom(tx, row.address, context.agent.id);
    return acknowledge(tx, context, send);
  }

  /** Why an invitation cannot be used by this asker. It is then left unused. */
  function whyNotInvited(
    tx: Transaction,
    { agent, contact }: RequestContext,
    { address }: Claim,
  ): string | undefined {
    const known = knownAsker(tx, address, { agentId: agent.id, contactId: contact.id });
    if (isBlocked(known)) return 'This inbox cannot connect with that address.';
    try {
      checkClaimed(core, address);
      return undefined;
    } catch {
      return `${address} is not a public HTTPS address, so this inbox will not call it.`;
    }
  }

  function acceptInvited(tx: Transaction, request: Request, { id, name, screened }: InvitationRow): void {
    const { task, address } = request;
    tx.sql('DELETE FROM invitations WHERE id = ?').run(id);
    directory.touch(tx);
    // The address is not proved yet, so a contact that already has it is left as it is.
    const known = knownAsker(tx, address, task);
    const isNew = !known || known.isRemoved === 1;
    const isNamed = !known && name !== null && !contactNamed(tx, task.agentId, name);
    const terms = { name: isNamed ? name : undefined, screened: isNew && screened === 1 };
    const contact = requests.accept(tx, request, terms, 'They used your invitation.');
    const filing = contact.trust === 'trusted' ? 'inbox' : 'requests';
    const told = changes.change(tx, requireTask(tx, task.id), { filing, flags: { unread: 1 } });
    tx.afterCommit(() => announceArrival(core, told));
  }

  /** Settles a request that the owner has in effect answered already. Any other waits for them. */
  function settle(tx: Transaction, request: Request): void {
    const { task, address, nonce } = request;
    const known = knownAsker(tx, address, task);
    if (isBlocked(known)) return void requests.decline(tx, task, 'This address is blocked.');
    const row = known && introductionOf(tx, known.id);
    if (row?.address !== address || !isUnderWay(row) || row.ownAddress === null) return;
    // Only the first is taken, so a stranger cannot cause more than one call to the address that the owner gave.
    const hasCrossed = row.state === 'asking' && row.theirNonce === null;
    if (!hasCrossed && row.theirNonce !== nonce) return;
    const note = hasCrossed
      ? 'You had asked to connect with this address too.'
      : 'You had accepted this already.';
    requests.acceptAgain(tx, request, row, note);
  }

  function receiveRequest(
    tx: Transaction,
    context: RequestContext,
    given: IncomingSend,
    asked: IntroductionRequest,
  ): Received {
    const { from: address = null, nonce, invitation: code } = asked;
    const claim = {
      address,
      nonce,
      handle: address === null ? (asked.handle ?? 'unnamed') : handleIn(address),
    };
    const subject =
      code === undefined ? `${claim.handle} asks to connect` : `${claim.handle} used your invitation`;
    const metadata = {
      subject,
      intray: { name: claim.handle },
      [INTRODUCTIONS_EXTENSION]: { from: address },
    };
    const send = { ...given, message: { ...given.message, metadata } };
    if (address === null && context.contact.kind !== 'anonymous')
      return intake(tx, context, denied(send, 'You have a key already, and gave no address.'));
    const invitation = code === undefined ? undefined : findInvitation(tx, code, context.agent.id);
    const problem = code && (invitation ? whyNotInvited(tx, context, claim) : UNKNOWN_INVITATION);
    if (problem) return intake(tx, context, denied(send, problem));

    const received = intake(tx, context, send);
    if ('deleted' in received || !received.first) return received;
    const { task } = received;
    // Only the asker knows the nonce, so nobody else can displace their request.
    for (const earlier of requestsWith(tx, 'nonce', nonce, task.agentId))
      changes.remove(
        tx,
        endTask(tx, changes, earlier.task, 'canceled', 'A later request has replaced this one.'),
        true,
      );
    saveClaim(tx, task, claim);
    // A listener may have changed the task since it was made.
    const request = { ...claim, task: requireTask(tx, task.id) };
    if (invitation) acceptInvited(tx, request, invitation);
    else settle(tx, request);
    return { task: requireTask(tx, task.id) };
  }

  function refuseFollowUp(tx: Transaction, taskId: string): void {
    if (tx.sql('SELECT 1 FROM tasks JOIN introductionRequests ON taskSeq = seq WHERE id = ?').get(taskId))
      throw new IntrayError('unsupported_operation', 'A request to connect takes no further messages.');
  }

  return (tx, context, send) => {
    const { introduction, denial, message } = send;
    if (message.taskId !== undefined && context.contact.kind === 'anonymous')
      refuseFollowUp(tx, message.taskId);
    if (introduction && 'ended' in introduction) {
      if (context.key && !denial) exchange.takeEndNotice(tx, context.contact.id, context.key.record.id);
      return acknowledge(tx, context, send);
    }
    if (!introduction || denial) return intake(tx, context, send);
    return 'proof' in introduction
      ? receiveAnswer(tx, context, send, introduction)
      : receiveRequest(tx, context, send, introduction);
  };
}
