import {
  AtSign,
  DatabaseBackup,
  Inbox,
  KeyRound,
  MessageSquareText,
  Plug,
  SlidersHorizontal,
  Smartphone,
  Webhook,
  Zap,
} from 'lucide-react';
import type { Settings, Status } from '../../../contract/settings.ts';

export const SETTINGS_SECTIONS = {
  general: { label: 'General', icon: SlidersHorizontal },
  address: { label: 'Address and relay', icon: AtSign },
  keys: { label: 'Keys', icon: KeyRound },
  devices: { label: 'Devices', icon: Smartphone },
  local: { label: 'Local agents and MCP', icon: Plug },
  mail: { label: 'Requests and retention', icon: Inbox },
  webhooks: { label: 'Webhooks', icon: Webhook },
  rules: { label: 'Rules', icon: Zap },
  replies: { label: 'Saved replies', icon: MessageSquareText },
  backup: { label: 'Backup and export', icon: DatabaseBackup },
};

export type SettingsSection = keyof typeof SETTINGS_SECTIONS;

export interface SectionProps {
  settings: Settings;
  status: Status;
}
