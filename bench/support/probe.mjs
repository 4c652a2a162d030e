// Loaded into a measured server with `--import`, to report on it from the inside. It is not TypeScript, because
// each of the server's threads would then load Node's type stripper, and its memory would count as the server's.
import { readFileSync } from 'node:fs';
import { monitorEventLoopDelay } from 'node:perf_hooks';

let delays;

/** On Linux, `maxRSS` starts at the size of the parent, which may hold a large file. */
function peakKilobytes() {
  if (process.platform !== 'linux') return process.resourceUsage().maxRSS;
  return Number(/VmHWM:\s*(\d+)/.exec(readFileSync('/proc/self/status', 'utf8'))?.[1]);
}

process.on('message', (question) => {
  if (question === 'watch') {
    delays = monitorEventLoopDelay({ resolution: 1 });
    delays.enable();
  } else delays?.disable();
  if (question === 'collect') globalThis.gc?.();
  const { user, system } = process.cpuUsage();
  process.send?.({
    ...process.memoryUsage(),
    peakRss: peakKilobytes() * 1024,
    cpuMs: (user + system) / 1000,
    longestStallMs: (delays?.max ?? 0) / 1e6,
  });
});
process.channel?.unref();
