import { z } from 'zod';
import { LIMITS } from '../shared/limits.ts';
import { baseUrl, slug } from './names.ts';
import { outOfOffice } from './out-of-office.ts';
import { PAUSES } from './pauses.ts';
import { id, nothing, procedure } from './procedure.ts';
import { quietHours } from './quiet-hours.ts';
import type { RelayStatus } from './relay.ts';

const days = z.int().min(1).max(36_500);

const HOST_PROBLEM =
  'give localhost or an IP address of this computer, with no port, or 0.0.0.0 for all of them';
const host = z
  .string()
  .trim()
  .toLowerCase()
  .transform((rawInput) => (rawInput === 'localhost' ? '127.0.0.1' : rawInput.replace(/^\[(.*)\]$/, '$1')))
  .pipe(z.union([z.ipv4(HOST_PROBLEM), z.ipv6(HOST_PROBLEM)], HOST_PROBLEM));

const isSecure = (url: string): boolean =>
  /^(?:https:|http:\/\/(?:localhost|127\.0\.0\.1|\[::1\])(?:[:/]|$))/.test(url);

const PORT_PROBLEM = 'give a port from 0 to 65535, or none';

const pingUrl = z
  .string()
  .trim()
  // A word with no slash is a topic whose server was left out, and must not be taken for a host.
  .transform((rawInput) => (/^[^/]+\/[^/]/.test(rawInput) ? `https://${rawInput}` : rawInput))
  .pipe(
    z
      .url({ protocol: /^https?$/, normalize: true, error: 'give an address such as https://ntfy.sh/TOPIC' })
      .max(2048),
  );

export const settings = z.object({
  handle: slug,
  /** The base of the owner's own tunnel or LAN address. A connected relay takes its place. */
  publicUrl: baseUrl.nullable(),
  /** Where the endpoint listens, from the next start. Port 0 takes a free one and then keeps it. */
  host,
  port: z.int().min(0).max(65_535),
  /** The owner's own proxy sets `X-Forwarded-For`, so its last entry is the client's address. */
  trustProxy: z.boolean(),
  /** Where paired devices are served, on loopback; null is off. Port 0 takes a free one and then keeps it. */
  webPort: z.int().min(0, PORT_PROBLEM).max(65_535, PORT_PROBLEM).nullable(),
  /** The owner's own HTTPS address for that port. */
  webUrl: baseUrl
    .refine(isSecure, 'your mail would cross the network in the clear, so use https')
    .refine((url) => URL.parse(url)?.origin === url, 'give a host of its own, with no path')
    .nullable(),
  /** An ntfy-style address that is told when something waits; null is off. A device reads it as null. */
  pingUrl: pingUrl.nullable(),
  /** A ping also holds the sender's name and the subject. */
  pingDetails: z.boolean(),
  /** Refuses every new anonymous task, whatever the agents' policies say. */
  doorClosed: z.boolean(),
  unansweredDays: days,
  requestDays: days,
  /** Finished tasks are deleted after this long; null keeps them. */
  retentionDays: days.nullable(),
  failedCredentialsPerMinute: z.int().min(0),
  /** As `HOST` or `HOST:PORT`. Changed through `webhooks.allow`. */
  allowedWebhookHosts: z.array(z.string()),
  respondersPaused: z.boolean(),
  /** Pauses the outbox as well as webhooks. */
  webhooksPaused: z.boolean(),
  /** Set by a restore, which pauses both of the above until the owner has looked. */
  restoredAt: z.int().nullable(),
  /** The pauses that the owner chose, which outlast the end of a restore's. */
  ownPauses: z.array(z.enum(PAUSES)),
  /** The latest note, which may be past its date. Changed through `outOfOffice.set`. */
  outOfOffice: outOfOffice.nullable(),
  /** When the owner last came back. It is null while they are out of office. */
  backAt: z.int().nullable(),
  notifications: z.boolean(),
  quietHours: quietHours.nullable(),
  theme: z.enum(['system', 'light', 'dark']),
  /** The owner has picked a handle, so the first-run guide no longer asks. */
  handleChosen: z.boolean(),
  /** Where the packaged app looks for updates; null is off. */
  updateFeed: baseUrl.refine(isSecure, 'an update is code, so its feed must use https').nullable(),
});
export type Settings = z.infer<typeof settings>;

/** Where a device opens the inbox, or null if none is served. */
export function webBase({ webPort, webUrl }: Settings): string | null {
  return webPort === null ? null : (webUrl ?? `http://127.0.0.1:${webPort}`);
}

const dayLimits = settings.pick({ unansweredDays: true, requestDays: true, retentionDays: true });
export type DayLimits = z.infer<typeof dayLimits>;

export interface DayLimitEffect {
  /** Open tasks that would fail. */
  failed: number;
  /** Finished tasks that would be erased. */
  erased: number;
}

export const DEFAULT_SETTINGS: Settings = {
  handle: 'me',
  publicUrl: null,
  host: '127.0.0.1',
  port: 0,
  trustProxy: false,
  webPort: null,
  webUrl: null,
  pingUrl: null,
  pingDetails: false,
  doorClosed: false,
  unansweredDays: LIMITS.unansweredDays,
  requestDays: LIMITS.requestDays,
  retentionDays: null,
  failedCredentialsPerMinute: LIMITS.failedCredentialsPerMinute,
  allowedWebhookHosts: [],
  respondersPaused: false,
  webhooksPaused: false,
  restoredAt: null,
  ownPauses: [],
  outOfOffice: null,
  backAt: null,
  notifications: true,
  quietHours: null,
  theme: 'system',
  handleChosen: false,
  updateFeed: null,
};

export interface Status {
  version: string;
  handle: string;
  /** The default agent on this machine. */
  address: string;
  /** The default agent through the relay or the owner's own tunnel. */
  publicAddress: string | null;
  relay: RelayStatus;
  /** Where devices open the inbox, and why they cannot. Absent while `webPort` is off. */
  web?: { url: string; problem: string | null };
  home: string;
}

export const settingsProcedures = {
  'status.get': procedure('owner', nothing).returns<Status>(),
  'settings.get': procedure('owner', nothing).returns<Settings>(),
  'settings.set': procedure(
    'owner',
    settings
      .omit({ allowedWebhookHosts: true, restoredAt: true, ownPauses: true, outOfOffice: true, backAt: true })
      .partial()
      .strict(),
  ).returns<Settings>(),
  /** Ends the pauses that a restore set, and leaves the owner's own. */
  'settings.endRestorePauses': procedure('owner', nothing).returns<Settings>(),
  /** How many tasks these day limits would end at once, where they are lower than the present ones. */
  'settings.previewDayLimits': procedure('owner', dayLimits.partial()).returns<DayLimitEffect>(),
  /** Sends the owner a task through the real endpoint. */
  'status.sendTestTask': procedure('owner', z.object({ agent: id.optional() })).returns<{ id: string }>(),
};
