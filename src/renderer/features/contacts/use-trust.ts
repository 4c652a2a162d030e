import type { Trust } from '../../../contract/contacts.ts';
import type { Sender } from '../../../contract/tasks.ts';
import { useApi } from '../../core/api.ts';

/** How far the owner trusts a sender who has a key. It is undefined until that is known. */
export function useTrust(sender: Sender | undefined): Trust | undefined {
  return useApi('contacts.list', {}, sender?.kind === 'caller')?.find(({ id }) => id === sender?.id)?.trust;
}
