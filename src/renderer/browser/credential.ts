// The half of this device's credential that only this origin can read. The other half is a cookie.
import { DEVICE_HEADER } from '../../contract/device-rights.ts';

const KEY = 'credential';

export const storedCredential = (): string | null => localStorage.getItem(KEY);

export const storeCredential = (half: string): void => localStorage.setItem(KEY, half);

/** Every request to the owner API needs these. */
export const credentialHeaders = (): Record<string, string> => ({
  [DEVICE_HEADER]: storedCredential() ?? '',
});
