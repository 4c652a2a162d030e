import { type LucideIcon, SquareTerminal, VenetianMask } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Sender } from '../../contract/tasks.ts';
import styles from './avatar.module.css';

function hueOf(name: string): number {
  let hue = 0;
  for (const character of name) hue = (hue * 31 + character.codePointAt(0)!) % 360;
  return hue;
}

/** Initials on a colour derived from the name, or a grey icon for a sender with no name. */
export function Avatar({ name, icon: Icon }: { name: string; icon?: LucideIcon | undefined }): ReactNode {
  const tint = Icon ? undefined : `oklch(0.65 0.15 ${hueOf(name)})`;
  return (
    <span className={styles.avatar} style={{ color: tint }} aria-hidden>
      <span>{Icon ? <Icon /> : /[\p{L}\p{N}]/u.exec(name)?.[0].toUpperCase()}</span>
    </span>
  );
}

/** No name gives a caller one of these, so the icon marks a local request as nothing in mail can. */
const SENDER_ICONS: Partial<Record<Sender['kind'], LucideIcon>> = {
  anonymous: VenetianMask,
  local: SquareTerminal,
};

export function SenderAvatar({ sender }: { sender: Sender }): ReactNode {
  return <Avatar name={sender.name} icon={SENDER_ICONS[sender.kind]} />;
}
