import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { createInterface } from 'node:readline';

export const CLI = join(import.meta.dirname, '../../../out/cli/intray.js');

/** A server of the built command, which can be killed and started again. */
export class Program {
  /** The same port each time, so the arguments of later starts can be set once it is known. */
  args: string[];
  readonly #home: string;
  #child: ChildProcess;
  #closed: Promise<unknown>;

  constructor(home: string, args: string[]) {
    this.#home = home;
    this.args = args;
  }

  async start() {
    // While it is down, the system may lend its port to an outgoing connection.
    for (let tries = 1; ; tries++) {
      this.#child = spawn(process.execPath, [CLI, '--json', ...this.args], {
        env: { ...process.env, INTRAY_HOME: this.#home },
        stdio: ['ignore', 'pipe', 'ignore'],
      });
      this.#closed = once(this.#child, 'close');
      const [line] = await Promise.race([once(createInterface(this.#child.stdout), 'line'), this.#closed]);
      const ready = typeof line === 'string' ? JSON.parse(line) : { error: 'it ended' };
      if (!ready.error) return ready;
      if (tries === 5)
        throw new Error(`${this.args.join(' ')} did not start: ${JSON.stringify(ready.error)}`);
    }
  }

  signal(name: 'SIGSTOP' | 'SIGCONT') {
    this.#child.kill(name);
  }

  async kill() {
    this.#child?.kill('SIGKILL');
    await this.#closed;
  }
}
