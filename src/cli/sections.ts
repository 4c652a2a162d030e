import type { Command } from './command.ts';
import { agentCommands } from './commands/agents.ts';
import { answerCommands } from './commands/answer.ts';
import { backupCommands } from './commands/backup.ts';
import { contactCommands } from './commands/contacts.ts';
import { decideCommands } from './commands/decide.ts';
import { deviceCommands } from './commands/devices.ts';
import { draftCommands } from './commands/drafts.ts';
import { hookCommand } from './commands/hook.ts';
import { introductionCommands } from './commands/introductions.ts';
import { keyCommands } from './commands/keys.ts';
import { labelCommands } from './commands/labels.ts';
import { mcpCommands } from './commands/mcp.ts';
import { noteCommands } from './commands/notes.ts';
import { readCommands } from './commands/read.ts';
import { relayCommands } from './commands/relay.ts';
import { savedReplyCommands } from './commands/replies.ts';
import { requestCommand } from './commands/request.ts';
import { responderCommands } from './commands/responder.ts';
import { ruleCommands } from './commands/rules.ts';
import { savedSearchCommands } from './commands/searches.ts';
import { sendCommands } from './commands/send.ts';
import { serviceCommands } from './commands/service.ts';
import { settingsCommands } from './commands/settings.ts';
import { turnCommands } from './commands/turns.ts';
import { triageCommands } from './commands/triage.ts';
import { webhookCommands } from './commands/webhooks.ts';
import { awayCommand } from './commands/away.ts';
import { reminderCommands } from './commands/reminders.ts';
import { undoCommand } from './commands/reply.ts';

/** Every command, under its heading in the help. */
export const SECTIONS: Record<string, Command[]> = {
  Service: [...serviceCommands, ...settingsCommands],
  Mail: [
    ...readCommands,
    ...answerCommands,
    ...decideCommands,
    ...triageCommands,
    ...sendCommands,
    ...reminderCommands,
    awayCommand,
    undoCommand,
  ],
  Organizing: [...labelCommands, ...savedSearchCommands, ...ruleCommands, ...savedReplyCommands],
  'Callers and addresses': [
    ...keyCommands,
    ...contactCommands,
    ...introductionCommands,
    ...agentCommands,
    ...webhookCommands,
  ],
  'Local agents': [
    ...mcpCommands,
    hookCommand,
    requestCommand,
    ...responderCommands,
    ...noteCommands,
    ...draftCommands,
    ...turnCommands,
  ],
  Devices: deviceCommands,
  Relay: relayCommands,
  'Your data': backupCommands,
};
