import { isLoopback } from '../../shared/loopback.ts';
import { IntrayError } from '../../shared/errors.ts';

/** The relay's public names. With `hostPerHandle`, `ana` is also served at `ana.<the public host>`. */
export class Hosts {
  readonly publicUrl: string;
  readonly #url: URL;
  readonly #hostPerHandle: boolean;

  constructor(publicUrl: string, hostPerHandle: boolean) {
    this.publicUrl = publicUrl;
    this.#url = new URL(publicUrl);
    this.#hostPerHandle = hostPerHandle;
    const { protocol, hostname } = this.#url;
    if (protocol !== 'https:' && !isLoopback(hostname))
      throw new IntrayError(
        'invalid_params',
        `The public address must use https, since callers send their keys to it. Put a proxy that ends TLS in front, and give https://${hostname}.`,
      );
    if (hostPerHandle && /^[\d.]+$|^\[/.test(hostname))
      throw new IntrayError(
        'invalid_params',
        `A host for each handle needs a domain name, and ${hostname} is an IP address.`,
      );
  }

  baseUrlOf(handle: string): string {
    return this.#hostPerHandle ? this.publicUrl.replace('://', `://${handle}.`) : this.publicUrl;
  }

  /** Whether this is the public origin, or that of a handle's own host. */
  isOwn({ origin, host }: URL): boolean {
    const handle = this.handleAt(host);
    return origin === (handle === null ? this.#url : new URL(this.baseUrlOf(handle))).origin;
  }

  /** Takes a `Host` header. */
  handleAt(host = ''): string | null {
    const [, label = null, parent] = /^([a-z\d-]+)\.(.+?)\.?(?::\d+)?$/.exec(host.toLowerCase()) ?? [];
    return this.#hostPerHandle && parent === this.#url.hostname ? label : null;
  }
}
