import type { z } from 'zod';
import { agentProcedures } from './agents.ts';
import { backupProcedures } from './backup.ts';
import { contactProcedures } from './contacts.ts';
import { decisionProcedures } from './decisions.ts';
import { conversationProcedures } from './conversations.ts';
import { deviceProcedures } from './devices.ts';
import { draftProcedures } from './drafts.ts';
import { labelProcedures } from './labels.ts';
import { introductionProcedures } from './introductions.ts';
import { localRequestProcedures } from './local-requests.ts';
import { noteProcedures } from './notes.ts';
import { outboundProcedures } from './outbound.ts';
import { relayProcedures } from './relay.ts';
import { responderProcedures } from './responders.ts';
import { ruleProcedures } from './rules.ts';
import { savedSearchProcedures } from './saved-searches.ts';
import { searchProcedures } from './search.ts';
import { settingsProcedures } from './settings.ts';
import { taskProcedures } from './tasks.ts';
import { triageProcedures } from './triage.ts';
import { webhookProcedures } from './webhooks.ts';
import { writingProcedures } from './writing.ts';
import { outOfOfficeProcedures } from './out-of-office.ts';
import { reminderProcedures } from './reminders.ts';
import { replyToManyProcedures } from './reply-to-many.ts';

/** The owner API: one table that types the window's IPC, the CLI and the MCP bridge. */
export const procedures = {
  ...settingsProcedures,
  ...taskProcedures,
  ...decisionProcedures,
  ...triageProcedures,
  ...replyToManyProcedures,
  ...reminderProcedures,
  ...outOfOfficeProcedures,
  ...labelProcedures,
  ...writingProcedures,
  ...agentProcedures,
  ...contactProcedures,
  ...introductionProcedures,
  ...webhookProcedures,
  ...relayProcedures,
  ...deviceProcedures,
  ...searchProcedures,
  ...ruleProcedures,
  ...savedSearchProcedures,
  ...draftProcedures,
  ...responderProcedures,
  ...localRequestProcedures,
  ...conversationProcedures,
  ...noteProcedures,
  ...outboundProcedures,
  ...backupProcedures,
};

type Procedures = typeof procedures;
export type ProcedureName = keyof Procedures;
export type Input<Name extends ProcedureName> = z.input<Procedures[Name]['input']>;
export type ParsedInput<Name extends ProcedureName> = z.output<Procedures[Name]['input']>;
export type Output<Name extends ProcedureName> = Required<Procedures[Name]>['output'];

/** Rejects with an `IntrayError`. */
export type CallApi = <Name extends ProcedureName>(name: Name, input: Input<Name>) => Promise<Output<Name>>;

/**
 * Who makes a call. `session` tells apart two running local agents that have one name.
 * `mayAcceptHooks` is for a screen that no program on this computer can call as, so no token in a file gives it.
 * `device` is the id of the paired device that the owner is using.
 */
export type Actor =
  | { kind: 'owner'; mayAcceptHooks?: boolean; device?: string }
  | { kind: 'agent'; name: string; session: string };

/** A paired browser. A call that is within its rights reaches the handler as the owner's, with `device` set. */
export interface DeviceActor {
  kind: 'device';
  id: string;
  /** Calls that share one run once, and get the same result. */
  idempotencyKey?: string;
}
