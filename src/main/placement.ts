// The window's size and place, which are kept between launches.
import { readFileSync, writeFileSync } from 'node:fs';
import { type BrowserWindow, type Rectangle, screen } from 'electron';

interface Placement {
  bounds: Partial<Rectangle>;
  maximized: boolean;
}

const FIRST_PLACEMENT: Placement = { bounds: { width: 1280, height: 820 }, maximized: false };

export function readPlacement(file: string): Placement {
  try {
    const { bounds, maximized } = JSON.parse(readFileSync(file, 'utf8')) as Placement & { bounds: Rectangle };
    // The monitor that it was on may be gone.
    const area = screen.getDisplayMatching(bounds).workArea;
    const width = Math.min(bounds.width, area.width);
    const height = Math.min(bounds.height, area.height);
    const x = Math.max(area.x, Math.min(bounds.x, area.x + area.width - width));
    const y = Math.max(area.y, Math.min(bounds.y, area.y + area.height - height));
    return { bounds: { x, y, width, height }, maximized };
  } catch {
    return FIRST_PLACEMENT;
  }
}

export function writePlacement(file: string, window: BrowserWindow, maximized: boolean): void {
  try {
    writeFileSync(file, JSON.stringify({ bounds: window.getNormalBounds(), maximized } satisfies Placement));
  } catch {
    // A full disk must not keep the window from closing.
  }
}
