import { hash } from 'node:crypto';

const allowed = (text: string): string => `'sha256-${hash('sha256', text, 'base64')}'`;

/** For a page that may run its own inline script and style, and nothing else. */
export const pageHeaders = (inline: { script: string; style: string }): Record<string, string> => ({
  'content-type': 'text/html; charset=utf-8',
  'content-security-policy': [
    "default-src 'none'",
    `script-src ${allowed(inline.script)}`,
    `style-src ${allowed(inline.style)}`,
    "connect-src 'self'",
    'img-src data:',
    "base-uri 'none'",
    "form-action 'none'",
    "frame-ancestors 'none'",
    "require-trusted-types-for 'script'",
    "trusted-types 'none'",
  ].join('; '),
  'cross-origin-opener-policy': 'same-origin',
  'referrer-policy': 'no-referrer',
  'x-content-type-options': 'nosniff',
  'cache-control': 'no-store',
});
