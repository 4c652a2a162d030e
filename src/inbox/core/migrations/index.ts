import { directory } from './001-directory.ts';
import { tasks } from './002-tasks.ts';
import { triage } from './003-triage.ts';
import { webhooks } from './004-webhooks.ts';
import { relay } from './005-relay.ts';
import { search } from './006-search.ts';
import { responders } from './007-responders.ts';
import { outbound } from './008-outbound.ts';
import { direction } from './009-direction.ts';
import { decisions } from './010-decisions.ts';
import { catchingUp } from './011-catching-up.ts';
import { heldRequests } from './012-held-requests.ts';
import { fileUses } from './013-file-uses.ts';
import { tokens } from './014-tokens.ts';
import type { Migration } from '../../../sqlite/setup.ts';
import { refusalCause } from './015-refusal-cause.ts';
import { unsent } from './016-unsent.ts';
import { deadlines } from './017-deadlines.ts';
import { localRequests } from './018-local-requests.ts';
import { readRate } from './019-read-rate.ts';
import { unconfirmedSends } from './020-unconfirmed-sends.ts';
import { expiredKeys } from './021-expired-keys.ts';
import { plainSubjects } from './022-plain-subjects.ts';
import { decisionEntries } from './023-decision-entries.ts';
import { turns } from './024-turns.ts';
import { strangers } from './025-strangers.ts';
import { setBacks } from './026-set-backs.ts';
import { labels } from './027-labels.ts';
import { devices } from './028-devices.ts';
import { deletedAgents } from './029-deleted-agents.ts';
import { reminders } from './030-reminders.ts';
import { rules } from './031-rules.ts';
import { introductions } from './032-introductions.ts';
import { searchedMarks } from './033-searched-marks.ts';
import { deferredNotifications } from './034-deferred-notifications.ts';
import { webhookVersions } from './035-webhook-versions.ts';

/** A database's version is how many of these it has had. A released one never changes: add another. */
export const MIGRATIONS: readonly Migration[] = [
  directory,
  tasks,
  triage,
  webhooks,
  relay,
  search,
  responders,
  outbound,
  direction,
  decisions,
  catchingUp,
  heldRequests,
  fileUses,
  tokens,
  refusalCause,
  unsent,
  deadlines,
  localRequests,
  readRate,
  unconfirmedSends,
  expiredKeys,
  plainSubjects,
  decisionEntries,
  turns,
  strangers,
  setBacks,
  labels,
  devices,
  deletedAgents,
  reminders,
  rules,
  introductions,
  searchedMarks,
  deferredNotifications,
  webhookVersions,
];
