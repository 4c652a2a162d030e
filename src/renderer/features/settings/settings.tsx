import type { ComponentType, ReactNode } from 'react';
import { useApi } from '../../core/api.ts';
import { useView } from '../../core/ui-controller.ts';
import { Index, Page } from '../../ui/page.tsx';
import { RuleList } from '../rules/rule-list.tsx';
import { Address } from './address.tsx';
import { Backup } from './backup.tsx';
import { Devices } from './devices.tsx';
import { General } from './general.tsx';
import { AllKeys } from './keys.tsx';
import { LocalAgents } from './local-agents.tsx';
import { RequestsAndRetention } from './requests-and-retention.tsx';
import { SavedReplies } from './saved-replies.tsx';
import { type SectionProps, SETTINGS_SECTIONS, type SettingsSection } from './sections.ts';
import { Webhooks } from './webhooks.tsx';

const VIEWS: Record<SettingsSection, ComponentType<SectionProps>> = {
  general: General,
  address: Address,
  keys: AllKeys,
  devices: Devices,
  local: LocalAgents,
  mail: RequestsAndRetention,
  webhooks: Webhooks,
  rules: RuleList,
  replies: SavedReplies,
  backup: Backup,
};

const ITEMS = Object.entries(SETTINGS_SECTIONS).map(([id, { icon: Icon, label }]) => ({
  id,
  content: (
    <>
      <Icon /> {label}
    </>
  ),
}));

export function Settings(): ReactNode {
  const section = (useView().section ?? 'general') as SettingsSection;
  const settings = useApi('settings.get', {});
  const status = useApi('status.get', {});
  const View = VIEWS[section];
  return (
    <Page title="Settings" index={<Index label="Sections of settings" current={section} items={ITEMS} />}>
      {settings && status && <View settings={settings} status={status} />}
    </Page>
  );
}
