import { request } from 'node:http';
import { buffer } from 'node:stream/consumers';
import type { CallApi } from '../../src/contract/api.ts';

/** Turns the listener for devices on, and returns its address. */
export async function startWeb({ call }: { call: CallApi }) {
  const { webPort } = await call('settings.set', { webPort: 0 });
  return `http://127.0.0.1:${webPort}`;
}

/** Unlike `fetch`, this can set any header and sends the path as it is. */
export function send(
  base: string,
  path: string,
  { body, headers = {} }: { body?: string; headers?: Record<string, string> } = {},
) {
  return new Promise<{ status: number; headers: any; bytes: Buffer; json: any }>((resolve, reject) => {
    const options = { path, method: body === undefined ? 'GET' : 'POST', headers, agent: false };
    request(base, options, (response) => {
      buffer(response).then((bytes) => {
        const isJson = response.headers['content-type'] === 'application/json';
        const json = isJson ? JSON.parse(bytes.toString()) : undefined;
        resolve({ status: response.statusCode, headers: response.headers, bytes, json });
      }, reject);
    })
      .on('error', reject)
      .end(body);
  });
}

export function openLink(url: string, base = new URL(url).origin, headers = {}) {
  return send(base, '/pair', { body: JSON.stringify({ code: url.split('#pair=')[1] }), headers });
}

/** The headers that a page sends once its link has been answered like this. */
export const credentialIn = ({ headers, json }: { headers: any; json: string }) => ({
  cookie: String(headers['set-cookie']).split(';')[0],
  'x-intray-device': json,
});

/** A paired device, which calls as its page would. */
export async function pair({ call }: { call: CallApi }, name = 'phone') {
  const { url, id } = await call('devices.add', { name });
  const base = new URL(url).origin;
  const headers = credentialIn(await openLink(url));
  const rpc = (procedure: string, input: unknown = {}, more = {}) =>
    send(base, `/rpc/${procedure}`, {
      body: JSON.stringify(input),
      headers: { ...headers, origin: base, ...more },
    });
  async function callOrThrow(procedure: string, input: unknown) {
    const { status, json } = await rpc(procedure, input);
    if (status !== 200) throw Object.assign(new Error(json.message), json);
    return json;
  }
  return { id, url, base, headers, rpc, call: callOrThrow as CallApi };
}
