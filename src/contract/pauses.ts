// Tells the pauses that a restore set from those that the owner chose.
export const PAUSES = ['respondersPaused', 'webhooksPaused'] as const;
export type Pause = (typeof PAUSES)[number];

export type PauseSettings = Record<Pause, boolean> & { restoredAt: number | null; ownPauses: Pause[] };

/** The pauses that a restore set and that still hold. */
export function restorePauses(settings: Partial<PauseSettings>): Pause[] {
  if (settings.restoredAt == null) return [];
  return PAUSES.filter((pause) => settings[pause] && !settings.ownPauses?.includes(pause));
}

/** Pauses everything after a restore, and remembers what the owner had paused before it. */
export function pausedForRestore(before: Partial<PauseSettings>, now: number): PauseSettings {
  const ownPauses = PAUSES.filter((pause) => before[pause] && !restorePauses(before).includes(pause));
  return { respondersPaused: true, webhooksPaused: true, restoredAt: now, ownPauses };
}

export const SENDING_IS_PAUSED =
  'Sending is paused. Resume it in the window, or with `intray webhooks resume`.';
