import type { Command } from '../command.ts';

export const relayCommands: Command[] = [];
