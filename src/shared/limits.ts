import { DAY, HOUR, MINUTE, SECOND } from './clock.ts';

export const KB = 1024;
export const MB = 1024 * KB;

/** Every limit that a caller or an owner can meet. Those that a setting overrides are its default. */
export const LIMITS = {
  requestBytes: 32 * MB,
  /** Room for 5 MB of files as base64, at an open agent. Any other reads little from a caller with no key. */
  anonymousRequestBytes: 7 * MB,
  /** Files in such a request, before base64. */
  anonymousFileBytes: 5 * MB,
  /** All request bodies being read at one moment; past it a caller is told to try again. */
  bodiesInFlightBytes: 256 * MB,
  jsonDepth: 64,
  parts: 100,
  textCharacters: 65_536,
  subjectCharacters: 200,
  idCharacters: 256,
  strangerNameCharacters: 60,
  nameCharacters: 100,
  /** Files in one answer, before base64, so that the answer fits a peer's request limit. */
  attachmentBytes: 23 * MB,

  sendsPerMinute: 60,
  /** Stock clients poll four times a second, and this fits a dozen of them. */
  readsPerMinute: 3600,
  streamsPerKey: 32,
  anonymousSendsPerMinute: 30,
  anonymousReadsPerMinute: 3600,
  anonymousConnections: 16,
  /** For a stranger's approved task. */
  streamsPerTask: 4,
  failedCredentialsPerMinute: 30,
  /** What one sender, or all anonymous callers of an agent together, may have waiting in Requests. */
  pendingRequests: 1000,
  pendingRequestBytes: 64 * MB,
  messagesPerTask: 2000,
  taskBytes: 128 * MB,
  keyOfferMs: 7 * DAY,
  invitationMs: 7 * DAY,
  /** How long an introduction waits for its next step, and the longest that an invitation may last. */
  introductionMs: 30 * DAY,
  introductionNoteCharacters: 500,
  refusalsKept: 500,

  defaultWaitMs: 3 * SECOND,
  longestWaitMs: 240 * SECOND,
  invokeWaitMs: 60 * SECOND,
  streamHeartbeatMs: 2 * SECOND,
  ownerTokenMs: 15 * MINUTE,
  longestOwnerTokenMs: DAY,
  /** A stored file that no message, draft or composer has taken up is erased after this long. */
  unusedFileMs: HOUR,
  uploadKeptMs: DAY,
  uploadBytesPerContact: 128 * MB,

  defaultPageSize: 50,
  largestPageSize: 100,
  /** ListTasks leaves out the history of a larger task unless `historyLength` asks for it. */
  listedHistoryBytes: 64 * KB,
  /** The answer to a send leaves out a larger history unless `historyLength` asks for it. */
  echoedHistoryBytes: 256 * KB,
  /** A ListTasks page ends early once it holds this much. */
  pageBytes: 8 * MB,
  ownerPageSize: 1000,
  /** The messages that come with a task or thread that the owner opens. The rest are read one at a time. */
  openedBytes: 512 * KB,
  bulkTasks: 5000,
  labels: 500,
  labelsAtOnce: 20,
  labelCharacters: 40,
  rules: 500,
  savedSearches: 50,
  savedSearchCount: 99,
  /** Only the start of a longer query is used. */
  queryCharacters: 500,

  webhooksPerTask: 10,
  webhookAttemptMs: 10 * SECOND,
  webhookRetryDelaysMs: [MINUTE, 5 * MINUTE, 30 * MINUTE, 2 * HOUR, 12 * HOUR, 12 * HOUR, 12 * HOUR],

  unansweredDays: 30,
  requestDays: 14,
  outOfOfficeCharacters: 1000,
  outOfOfficeDays: 730,
  /** For this long after the owner is back, nothing expires for want of them. */
  daysAfterReturn: 3,
  undoMs: 5 * SECOND,
} as const;

/** Such as 12,500. A process's first `toLocaleString` takes 20 ms, which would be added to every launch. */
export const formatCount = (count: number): string =>
  String(count).replaceAll(/(?<=^\d+)(?=(?:\d{3})+(?:\.|$))/g, ',');

export function formatBytes(bytes: number): string {
  if (bytes < KB) return `${bytes} B`;
  const [size, unit] = bytes < MB ? [bytes / KB, 'KB'] : [bytes / MB, 'MB'];
  return `${Number(size.toFixed(1))} ${unit}`;
}
