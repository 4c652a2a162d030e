// Opens the inbox and wires its features together.
import type { Lookup } from '../shared/http/lookup.ts';
import { join } from 'node:path';
import type { Tenant } from '../a2a/backend.ts';
import type { Log } from '../shared/log.ts';
import type { Clock } from '../shared/clock.ts';
import type { WebhookPayload } from './webhooks/body.ts';
import { createCore } from './core/core.ts';
import { withoutUndefined } from './core/values.ts';
import type { Handlers } from './core/handlers.ts';
import type { CliCommand } from './local-agents/cli-command.ts';
import type { CheckLease } from './local-agents/leases.ts';
import { createAgent, listAgents } from './directory/agents.ts';
import { agentHandlers, type BuildCard } from './directory/agent-handlers.ts';
import { agentDeletionHandlers } from './agent-deletion/handlers.ts';
import { backupHandlers } from './backup/handlers.ts';
import { contactHandlers } from './contacts/handlers.ts';
import { startDeadlines } from './decisions/deadlines.ts';
import { decisionHandlers } from './decisions/handlers.ts';
import { createDevices, type Devices } from './devices/devices.ts';
import { createPings } from './devices/pings.ts';
import { createUseRecorder } from './directory/keys.ts';
import { createRejectedRequestLog } from './directory/rejected-requests.ts';
import { type TaskCore, createTaskCore } from './tasks/task-core.ts';
import { DATABASE_FILE, lockFolder } from './core/folder.ts';
import { type OnLongUpgrade, openDatabase } from './core/database.ts';
import { MIGRATIONS } from './core/migrations/index.ts';
import { createOutbound } from './outbox/outbound.ts';
import { createLocalAgents } from './local-agents/local-agents.ts';
import { labelHandlers } from './labels/handlers.ts';
import { requireNoRuleSends } from './rules/checks.ts';
import { createRules } from './rules/rules.ts';
import { createSavedSearches } from './saved-searches/saved-searches.ts';
import { createSearch } from './search/search.ts';
import { settingsHandlers } from './directory/settings-handlers.ts';
import { announceChanges } from './tasks/announce.ts';
import { createTaskBackend } from './tasks/backend.ts';
import { countExpiring, startExpiry } from './tasks/expiry.ts';
import { startErasingKeptAnswers } from './tasks/deleted.ts';
import { guardBackend } from './tasks/guarded-backend.ts';
import { taskHandlers } from './tasks/handlers.ts';
import { createActivity } from './triage/activity.ts';
import { triageHandlers } from './triage/handlers.ts';
import { cardCleanup, composerTextHandlers } from './tasks/composer-text.ts';
import { savedReplyHandlers } from './triage/saved-replies.ts';
import { createWebhooks } from './webhooks/webhooks.ts';
import { countPastRetention, startRetention } from './outbox/retention.ts';
import { createMembership, type Membership } from './replication/membership.ts';
import { watchRoomInRequests } from './replication/full-requests.ts';
import { turnCounting } from './tasks/turns.ts';
import { uploadCleanup } from './tasks/uploads.ts';
import { startUnsnoozing } from './triage/snooze.ts';
import { createLocalRequests } from './local-requests/handlers.ts';
import { createIntroductions } from './introductions/introductions.ts';
import { isDirectoryPublished } from './replication/publisher.ts';
import { createKeyOffers } from './tasks/key-offers.ts';
import { startExpiringKeys } from './directory/expired-keys.ts';
import { startRequestsReminder } from './triage/requests-reminder.ts';
import { createOutOfOffice } from './out-of-office/out-of-office.ts';
import { createReminders } from './reminders/reminders.ts';
import { refuseWhileBehind } from './replication/while-behind.ts';
import { replyToManyHandlers } from './triage/reply-to-many.ts';

export interface InboxOptions {
  home: string;
  clock: Clock;
  log: Log;
  lookup: Lookup;
  cliCommand: CliCommand;
  isDesktopInUse(): boolean;
  /** The handle of a new inbox. */
  firstHandle: string;
  onLongUpgrade?: OnLongUpgrade | undefined;
  buildCard: BuildCard;
  webhookPayload: WebhookPayload;
}

export interface Inbox extends TaskCore {
  tenant: Tenant;
  /** Every procedure's handler, except those that the service adds for its listener and the relay. */
  handlers: Omit<Handlers, `status.${string}` | `relay.${string}` | 'doctor.run'>;
  checkLease: CheckLease;
  membership: Membership;
  devices: Devices;
  close(): Promise<void>;
}

function addFeatures(
  core: TaskCore,
  options: InboxOptions,
): Pick<Inbox, 'tenant' | 'handlers' | 'checkLease' | 'membership' | 'devices'> {
  const expiry = startExpiry(core);
  const membership = createMembership(core);
  const webhooks = createWebhooks(core, options, membership.republish);
  const outbound = createOutbound(core, options);
  const localAgents = createLocalAgents(core, options, outbound.tasks);
  const rules = createRules(core, localAgents.afterRules);
  const localRequests = createLocalRequests(core);
  const rejectedRequests = createRejectedRequestLog(core);
  const activity = createActivity(core);
  const devices = createDevices(core);
  const search = createSearch(core);
  const savedSearches = createSavedSearches(core, search.countMatches);
  const followRenames = [savedSearches.followRename, rules.followRename];
  const reminders = createReminders(core, outbound.fetchNow);
  const offerKey = createKeyOffers(core);
  const introductions = createIntroductions(core, {
    lookup: options.lookup,
    mail: outbound.mail,
    offerKey,
    isPublished: () => isDirectoryPublished(core, membership),
  });
  startExpiringKeys(core);

  // Everything that follows a task's change or removal, in the order in which it runs.
  core.changes.setListeners([
    core.endings.taskListener, // Keeps a final state from its caller until the relay has it.
    core.streams.taskListener, // Updates the caller's open streams.
    announceChanges(core), // Tells the owner's window.
    expiry, // Schedules the task's expiry, and caps the finished requests that are kept.
    startDeadlines(core), // Schedules the deadline that a caller gave.
    webhooks.taskListener, // Stores the deliveries that are due.
    rules.taskListener, // Keeps rules from running on a recovered task.
    turnCounting, // Counts unreviewed turns afresh when the owner takes part, and stops them for flagged mail.
    localAgents.taskListeners.drafts, // Deletes a draft once the task is answered.
    localAgents.taskListeners.leases, // Ends a local agent's lease.
    localAgents.taskListeners.runs, // Starts or stops a responder, so it comes after drafts and leases.
    localAgents.taskListeners.freeTasks, // Wakes the local agents that wait for a task.
    localRequests.taskListener, // Wakes whoever waits for the owner's answer.
    cardCleanup, // Deletes what was entered in a finished task's decision card.
    introductions.taskListener, // Forgets the nonce of a request to connect that has ended.
    uploadCleanup, // Deletes a deleted task's uploads.
    startErasingKeptAnswers(core, membership.republish), // Schedules the erasure of a deleted task's last answer.
    startUnsnoozing(core), // Schedules the end of a snooze.
    reminders.taskListener, // Removes a reminder once there is an answer.
    startRequestsReminder(core), // Schedules the day's notice of waiting requests.
    activity.taskListener, // Counts tasks for the activity chart.
    search.taskListener, // Keeps the search index up to date.
    outbound.taskListener, // Stops following a deleted outgoing task.
    startRetention(core), // Schedules the deletion of a finished outgoing task.
    watchRoomInRequests(core), // Tells the relay when a sender's room in Requests runs out, or is back.
    membership.taskListener, // Queues the task's replica for the relay.
    core.pending.taskListener, // Holds back an answer that a follow-up or a cancel has overtaken.
  ]);

  return {
    membership,
    devices,
    tenant: {
      directory: core.directory.get,
      backend: refuseWhileBehind(
        membership,
        guardBackend(core, {
          ...createTaskBackend(
            core,
            webhooks.add,
            localAgents.answersUnattended,
            rules,
            introductions.aroundIntake,
          ),
          ...webhooks.backend,
        }),
      ),
      onKeyUsed: createUseRecorder(core),
      onRejected: rejectedRequests.record,
    },
    checkLease: localAgents.checkLease,
    handlers: {
      ...settingsHandlers(core),
      ...agentHandlers(core, options.buildCard),
      ...agentDeletionHandlers(core, [localAgents.removeResponder, introductions.onAgentDeleted]),
      ...contactHandlers(core, offerKey, followRenames),
      ...introductions.handlers,
      ...taskHandlers(core),
      ...decisionHandlers(core),
      ...triageHandlers(core),
      ...replyToManyHandlers(core),
      ...reminders.handlers,
      ...createOutOfOffice(core, membership.get),
      ...labelHandlers(core, followRenames, rules.thatAdd),
      ...composerTextHandlers(core),
      ...savedReplyHandlers(core, requireNoRuleSends),
      ...activity.handlers,
      ...webhooks.handlers,
      ...devices.handlers,
      ...createPings(core, options),
      ...localAgents.handlers,
      ...localRequests.handlers,
      ...search.handlers,
      ...rules.handlers,
      ...savedSearches.handlers,
      ...outbound.handlers,
      ...backupHandlers(core),
      'settings.previewDayLimits'(change) {
        const limits = { ...core.settings.get(), ...withoutUndefined(change) };
        const { failed, erased } = countExpiring(core, limits);
        return { failed, erased: erased + countPastRetention(core, limits.retentionDays) };
      },
      'refusals.list': rejectedRequests.list,
    },
  };
}

export async function openInbox(options: InboxOptions): Promise<Inbox> {
  const { home, clock, log, firstHandle: handle } = options;
  const unlock = lockFolder(home);
  let core: TaskCore | undefined;

  async function close(): Promise<void> {
    // Pending answers go first, so that open streams carry them. Any that fail are sent at the next launch.
    await core?.pending
      .sendAll()
      .catch((error: unknown) => log.warn({ err: error }, 'answers are still pending'));
    await core?.lifecycle.stop();
    core?.store.close();
    core?.ownerEvents.close();
    unlock();
  }

  try {
    const db = openDatabase(join(home, DATABASE_FILE), MIGRATIONS, options.onLongUpgrade);
    core = createTaskCore(await createCore(db, home, clock, log));
    const { store, settings } = core;
    const features = addFeatures(core, options);
    if (listAgents(store).length === 0)
      await store.write((tx) => {
        settings.set(tx, { handle });
        createAgent(tx, { handle, slug: 'main', now: clock.now() });
        core?.directory.touch(tx);
      });
    return { ...core, ...features, close };
  } catch (error) {
    await close();
    throw error;
  }
}
