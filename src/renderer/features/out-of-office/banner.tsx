import { Plane } from 'lucide-react';
import type { ReactNode } from 'react';
import { relayBehindText } from '../../../shared/out-of-office-text.ts';
import { useApi } from '../../core/api.ts';
import { CommandButton } from '../../ui/button.tsx';
import { Callout } from '../../ui/status.tsx';

export function OutOfOfficeBanner(): ReactNode {
  const { note, isRelayBehind } = useApi('outOfOffice.get', {}) ?? {};
  if (!note) return isRelayBehind && <Callout tone="warn">{relayBehindText(false)}</Callout>;
  return (
    <Callout
      tone={isRelayBehind ? 'warn' : 'neutral'}
      icon={Plane}
      actions={
        <>
          <CommandButton command="app.away">Edit</CommandButton>
          <CommandButton command="app.back">I’m back</CommandButton>
        </>
      }
    >
      You are away until {note.date}.{' '}
      {isRelayBehind
        ? relayBehindText(true)
        : `${note.isPublic ? 'Contacts and strangers' : 'Contacts'} are told so.`}
    </Callout>
  );
}
