import { runProgram } from './program.ts';
import { attachWindowsKeyboard } from './windows-keyboard.ts';

// A reader such as `head` may close the pipe early.
process.stdout.on('error', (error: NodeJS.ErrnoException) => {
  if (error.code !== 'EPIPE') throw error;
});

attachWindowsKeyboard();
void runProgram(process.argv.slice(2));
