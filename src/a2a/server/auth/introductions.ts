// Which introductions an agent lets in. The relay decides this too, while the laptop is away.
import { IntrayError } from '../../../shared/errors.ts';
import { hashKey } from '../../../shared/key-hash.ts';
import { LIMITS } from '../../../shared/limits.ts';
import type { RequestContext } from '../../backend.ts';
import type { SendParams } from '../../codecs/codec.ts';
import { isObject } from '../../codecs/json.ts';
import { takesIntroductions } from '../../directory.ts';
import {
  endNotice,
  introductionAnswer,
  type IntroductionMessage,
  introductionRequest,
  INTRODUCTIONS_EXTENSION,
  UNKNOWN_INVITATION,
  UNKNOWN_PROOF,
} from '../../model/introductions.ts';
import { newTaskDenialReason } from './authorize.ts';

/** Undefined for any other message. */
export function introductionIn(
  { agent, replay }: RequestContext,
  { message, webhook }: SendParams,
  attachments: string[],
): IntroductionMessage | undefined {
  const given = message.metadata?.[INTRODUCTIONS_EXTENSION];
  if (given === undefined || replay?.held.format === 1) return undefined;
  // An agent that is not open hides `invalid_params` from a caller with no key.
  const invalid = (problem: string): IntrayError =>
    new IntrayError(
      agent.policy === 'open' ? 'invalid_params' : 'forbidden',
      `Invalid introduction: ${problem}.`,
    );
  const has = (field: string): boolean => isObject(given) && field in given;
  const schema = has('ended') ? endNotice : has('proof') ? introductionAnswer : introductionRequest;
  const parsed = schema.safeParse(given);
  if (!parsed.success) {
    const [issue] = parsed.error.issues;
    throw invalid(`${issue?.path.join('.') || 'its metadata'}: ${issue?.message}`);
  }
  const [note, ...others] = message.parts;
  const isShort = note && 'text' in note && note.text.length <= LIMITS.introductionNoteCharacters;
  if (!isShort || others.length + attachments.length > 0)
    throw invalid(`send one text part of at most ${LIMITS.introductionNoteCharacters} characters`);
  if (message.taskId !== undefined || webhook) throw invalid('it names no task and has no webhook');
  return parsed.data;
}

/** A code that the inbox gave out admits its message under any policy. */
export function introductionDenialReason(
  context: RequestContext,
  introduction: IntroductionMessage,
): IntrayError | null {
  const { agent, contact, request } = context;
  if ('ended' in introduction)
    return context.key ? null : new IntrayError('forbidden', 'Only a key of a connection can end it.');
  const code = 'proof' in introduction ? introduction.proof : introduction.invitation;
  if (code !== undefined) {
    const hash = hashKey(code);
    if (agent.codes?.some((each) => each.hash === hash && request.arrival.at < each.expiresAt)) return null;
    return new IntrayError('forbidden', 'proof' in introduction ? UNKNOWN_PROOF : UNKNOWN_INVITATION);
  }
  if (contact.kind !== 'anonymous') return newTaskDenialReason(context);
  return takesIntroductions(agent)
    ? null
    : new IntrayError(
        'forbidden',
        'This agent takes no requests to connect. Ask its owner for an invitation.',
      );
}
