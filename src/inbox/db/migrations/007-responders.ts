export const responders = '';
