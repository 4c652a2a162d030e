import type { Command } from '../command.ts';

export const responderCommands: Command[] = [];
