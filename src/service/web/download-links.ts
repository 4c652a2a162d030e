// A browser's own download can carry no header, so a short-lived link stands in for the page's half of the credential.
import { randomUUID } from 'node:crypto';
import { type Clock, MINUTE } from '../../shared/clock.ts';

/** A phone asks its owner before it downloads, and may then fetch the link again. */
const LASTS_MS = 2 * MINUTE;

interface Download {
  /** The path and query of one file. */
  path: string;
  pageHalf: string;
}

interface DownloadLinks {
  /** Returns the link's path. */
  add(download: Download): string;
  find(link: string): Download | undefined;
}

export function createDownloadLinks(clock: Clock): DownloadLinks {
  const links = new Map<string, Download & { until: number }>();
  function dropExpired(): void {
    for (const [link, { until }] of links) if (until <= clock.running()) links.delete(link);
  }
  return {
    add(download) {
      dropExpired();
      const link = `/downloads/${randomUUID()}`;
      links.set(link, { ...download, until: clock.running() + LASTS_MS });
      return link;
    },
    find(link) {
      dropExpired();
      return links.get(link);
    },
  };
}
