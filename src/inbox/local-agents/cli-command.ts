import { dataFolder } from '../../shared/data-folder.ts';

/** How to start `intray` on this machine. */
export interface CliCommand {
  command: string;
  args: string[];
  env?: Record<string, string>;
  /** What the owner must do before the command works. */
  caveat?: string;
}

/** The environment in which the command reaches this inbox. */
export function variablesFor(cli: CliCommand, home: string): [string, string][] {
  return Object.entries({ ...cli.env, ...(home !== dataFolder({}) && { INTRAY_HOME: home }) });
}

export function withCaveat<Host extends { where: string }>({ caveat }: CliCommand, hosts: Host[]): Host[] {
  return caveat ? hosts.map((host) => ({ ...host, where: `${host.where}. ${caveat}` })) : hosts;
}
