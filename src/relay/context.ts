import type { Log } from '../shared/log.ts';
import type { RelayLimits } from './limits.ts';
import type { Clock } from '../shared/clock.ts';
import type { Counts } from './metrics.ts';
import type { Cluster } from './store/router.ts';
import type { AwayReports } from './away/reports.ts';

/** What every part of a serving relay is built on. */
export interface RelayContext extends Cluster {
  clock: Clock;
  log: Log;
  limits: RelayLimits;
  counts: Counts;
  reports: AwayReports;
  /** Has no trailing slash. */
  publicUrl(this: void): string;
  /** What this owner's addresses begin with. */
  baseUrlOf(this: void, handle: string): string;
}
