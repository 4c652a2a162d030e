import type { Command } from '../command.ts';

export const sendCommands: Command[] = [];
