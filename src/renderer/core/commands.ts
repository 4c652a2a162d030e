import {
  Activity,
  AlarmClock,
  Archive,
  ArrowDown,
  ArrowLeft,
  ArrowUp,
  AtSign,
  Ban,
  Bell,
  BookmarkPlus,
  BookmarkX,
  Bot,
  Braces,
  Camera,
  Check,
  CheckCheck,
  ChevronsUp,
  CircleCheck,
  CircleX,
  Command as CommandIcon,
  Compass,
  Copy,
  CornerDownLeft,
  DoorClosed,
  Download,
  FilePen,
  Hourglass,
  Inbox,
  Keyboard,
  Layers,
  ListChecks,
  ListFilter,
  type LucideIcon,
  Mail,
  MessageCircleQuestionMark,
  MessageSquareText,
  Paperclip,
  Pause,
  Plane,
  PlaneLanding,
  Pencil,
  Reply,
  ReplyAll,
  Search,
  Repeat,
  Send,
  Settings,
  ShieldAlert,
  ShieldQuestionMark,
  Sparkles,
  SquareCheck,
  SquarePen,
  Tag,
  Timer,
  Trash,
  Undo2,
  UserCheck,
  Smartphone,
  UserPlus,
  Users,
  Webhook,
  X,
  Zap,
} from 'lucide-react';

export const GROUPS = {
  list: 'List',
  task: 'Task',
  decide: 'Decisions',
  app: 'Intray',
  write: 'Writing',
  go: 'Go to',
} as const;

export interface Command {
  label: string;
  icon: LucideIcon;
  group: keyof typeof GROUPS;
  /** In tinykeys' notation. The first is the one shown. */
  keys?: string[];
  /** The command's keys work in a text field too, so each must include a modifier or be Escape. */
  whileTyping?: true;
  /** Text follows its key, so the keys after it are text even when the command cannot run. */
  opensField?: true;
  /** Holding its key repeats it. */
  repeats?: true;
  /** The command only moves the focus or selection, so the palette and the menus leave it out. */
  keysOnly?: true;
}

type Traits = Pick<Command, 'whileTyping' | 'opensField' | 'repeats' | 'keysOnly'>;

const inGroup =
  (group: Command['group']) =>
  (label: string, icon: LucideIcon, keys?: string | string[], traits?: Traits): Command => ({
    label,
    icon,
    group,
    ...(keys && { keys: [keys].flat() }),
    ...traits,
  });
const task = inGroup('task');
const decide = inGroup('decide');
const write = inGroup('write');
const list = inGroup('list');
const go = inGroup('go');
const app = inGroup('app');
const MOVES: Traits = { repeats: true, keysOnly: true };
/** Some layouts type a digit with Shift. */
const DIGITS = Array.from('123456789', (digit) => `[Shift]+${digit}`);
const TYPING: Traits = { whileTyping: true };
const OPENS_FIELD: Traits = { opensField: true };

/** The one table behind the keys, the palette, the menus, the buttons' tooltips and the help sheet. */
export const COMMANDS = {
  // These come first, so that on a decision they take the keys that they share with later commands.
  'decision.accept': decide('Approve the action, or submit the form', Check, 'a'),
  'decision.edit': decide('Edit the action', FilePen, 'Shift+e', OPENS_FIELD),
  'decision.reject': decide('Reject', X, 'd'),
  'decision.rejectWithReason': decide('Reject with a reason…', CircleX, 'Shift+d', OPENS_FIELD),
  'decision.choose': decide('Pick a choice, 1 to 9', ListChecks, DIGITS, { keysOnly: true }),

  'introduction.accept': task('Accept the request to connect…', UserCheck, 'a', OPENS_FIELD),
  'introduction.block': task('Block the address that asked…', Ban),

  'task.approve': task('Approve', Check, 'a'),
  'task.decline': task('Decline', X, 'd'),
  'task.declineWithReason': task('Decline with a reason…', CircleX, 'Shift+d', OPENS_FIELD),
  'task.acknowledge': task('Acknowledge', CheckCheck, 'Shift+a'),
  // It comes before `write.reply`, so that with several tasks selected it takes that key.
  'task.replyToMany': task('Reply to the selected tasks…', ReplyAll, 'r', OPENS_FIELD),
  'task.archive': task('Archive', Archive, 'e'),
  'task.snooze': task('Snooze…', AlarmClock, 'h', OPENS_FIELD),
  'task.label': task('Label…', Tag, 'l', OPENS_FIELD),
  'task.priority': task('Set the priority…', ChevronsUp, 'p', OPENS_FIELD),
  'task.remind': task('Remind me if there is no answer…', Bell, 'Shift+h', OPENS_FIELD),
  'task.toggleUnread': task('Mark read or unread', Mail, 'u'),
  'task.quarantine': task('Move to Requests', ShieldAlert, '[Shift]+!'),
  'task.trust': task('Trust the sender…', UserCheck, 't'),
  'task.block': task('Block the sender…', Ban),
  'task.joinContact': task('Join the address to a contact…', Users),
  'task.cancel': task('Cancel the task', CircleX),
  'task.makeRule': task('Make a rule from this…', Zap),
  'task.raw': task('Show the wire JSON', Braces, 'v'),
  'task.copyId': task('Copy the task id', Copy),
  'task.export': task('Export the thread as Markdown…', Download),
  'task.delete': task('Delete…', Trash, '[Shift]+#'),

  'write.reply': write('Reply', Reply, 'r', OPENS_FIELD),
  'write.ask': write('Ask a question', MessageCircleQuestionMark, 'q', OPENS_FIELD),
  'write.choices': write('Offer choices…', ListChecks, 'Shift+q', OPENS_FIELD),
  'write.update': write('Send an update', Timer, 'Shift+u', OPENS_FIELD),
  'write.send': write('Send', Send, '$mod+Enter', TYPING),
  'write.attach': write('Attach files…', Paperclip, '$mod+Shift+a', TYPING),
  'write.photo': write('Take a photo…', Camera),
  'write.savedReply': write('Insert a saved reply…', MessageSquareText, '$mod+[Shift]+;', TYPING),
  'draft.send': write('Send the draft', Send, 'Shift+s'),
  'draft.allowTurns': write('Send the draft, and allow more turns…', Repeat),
  'draft.edit': write('Edit the draft', FilePen, 'Shift+e', OPENS_FIELD),
  'draft.redo': write('Have the responder draft it…', Sparkles, 'Shift+r', OPENS_FIELD),
  'draft.discard': write('Discard the draft', Trash),

  'list.next': list('Next task', ArrowDown, 'j', MOVES),
  'list.previous': list('Previous task', ArrowUp, 'k', MOVES),
  'list.open': list('Open', CornerDownLeft, 'Enter', { keysOnly: true }),
  'list.back': list('Back', ArrowLeft, 'Escape', { keysOnly: true, whileTyping: true }),
  'list.check': list('Select', SquareCheck, 'x'),
  'list.checkNext': list('Select downwards', ArrowDown, 'Shift+j', MOVES),
  'list.checkPrevious': list('Select upwards', ArrowUp, 'Shift+k', MOVES),
  'list.checkAll': list('Select all', ListChecks, '$mod+a'),
  'list.filter': list('Filter by agent or contact…', ListFilter, 'f', OPENS_FIELD),
  'label.rename': list('Rename this label…', Pencil),
  'label.delete': list('Delete this label…', Trash),
  'search.makeRule': list('Make a rule from this search…', Zap),
  'search.save': list('Save this search…', BookmarkPlus, '$mod+s', TYPING),
  'search.edit': list('Edit this saved search…', Pencil),
  'search.delete': list('Delete this saved search…', BookmarkX),

  'go.waiting': go('Inbox', Inbox, 'g i'),
  'go.drafts': go('Drafts to review', FilePen, 'g d'),
  'go.requests': go('Requests', ShieldQuestionMark, 'g r'),
  'go.asked': go('Waiting for them', Hourglass, 'g w'),
  'go.snoozed': go('Snoozed', AlarmClock, 'g h'),
  'go.sent': go('Sent', Send, 'g s'),
  'go.done': go('Done', CircleCheck, 'g e'),
  'go.all': go('All tasks', Layers, 'g a'),
  'go.contacts': go('Contacts', Users, 'g c'),
  'go.agents': go('Agents', Bot, 'g n'),
  'go.deliveries': go('Deliveries', Webhook, 'g l'),
  'go.refusals': go('Refusals', Ban, 'g f'),
  'go.activity': go('Activity', Activity, 'g t'),
  'go.settings': go('Settings', Settings, '$mod+,', TYPING),
  'go.guide': go('Getting started', Compass),

  'app.compose': app('New task…', SquarePen, ['c', '$mod+n']),
  'app.search': app('Search', Search, ['[Shift]+/', '$mod+f']),
  'app.undo': app('Undo the last action', Undo2, 'z'),
  'app.addContact': app('Add a contact…', UserPlus),
  'app.invite': app('Invite a contact…', UserPlus),
  'app.pairDevice': app('Pair a device…', Smartphone),
  'app.copyAddress': app('Copy my address', AtSign),
  'app.toggleDoor': app('Close or open the door', DoorClosed),
  'app.away': app('Set an away note…', Plane),
  'app.back': app('End the away note', PlaneLanding),
  'app.togglePause': app('Pause or resume responders', Pause),
  'app.rules': app('Manage rules', Zap),
  'app.palette': app('Command palette', CommandIcon, '$mod+k', TYPING),
  'app.help': app('Keyboard shortcuts', Keyboard, '[Shift]+?'),
} satisfies Record<string, Command>;

export type CommandId = keyof typeof COMMANDS;

export function isCommandId(id: string): id is CommandId {
  return Object.hasOwn(COMMANDS, id);
}

export const COMMAND_IDS = Object.keys(COMMANDS).filter(isCommandId);

/** A command's first binding as its presses, each a list of keys: `$mod+k` is `[['$mod', 'k']]`. */
export function pressesOf(id: CommandId): string[][] {
  const presses = COMMANDS[id].keys?.[0]?.split(' ') ?? [];
  return presses.map((press) => press.split('+').filter((key) => !key.startsWith('[')));
}
