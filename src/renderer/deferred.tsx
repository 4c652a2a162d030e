// The lazily loaded part of the window: everything but the frame and the list, which are drawn first.
import type { ComponentType } from 'react';
import { isDevice } from './core/device.ts';
import type { PageRoute } from './core/view.ts';
import { Activity } from './features/activity/activity.tsx';
import { Agents } from './features/agents/agents.tsx';
import { Contacts } from './features/contacts/contacts.tsx';
import { Refusals } from './features/contacts/refusals.tsx';
import { Deliveries } from './features/deliveries/deliveries.tsx';
import { ThisDevice } from './features/frame/this-device.tsx';
import { Guide } from './features/guide/guide.tsx';
import { Settings } from './features/settings/settings.tsx';

export { AppCommands } from './features/frame/app-commands.tsx';
export { Reader } from './features/thread/reader.tsx';

export const PAGES: Record<PageRoute, ComponentType> = {
  contacts: Contacts,
  agents: Agents,
  deliveries: Deliveries,
  refusals: Refusals,
  activity: Activity,
  settings: Settings,
  guide: Guide,
  ...(isDevice() && { agents: ThisDevice, settings: ThisDevice, guide: ThisDevice }),
};
