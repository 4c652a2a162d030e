import type { Command } from '../command.ts';

export const mcpCommands: Command[] = [];
