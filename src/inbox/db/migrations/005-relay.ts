export const relay = '';
