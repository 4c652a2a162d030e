export const outbound = '';
