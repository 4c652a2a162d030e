// Loaded into a measured server with `--import`, to report on it from the inside.
import { monitorEventLoopDelay } from 'node:perf_hooks';

let delays: ReturnType<typeof monitorEventLoopDelay> | undefined;

process.on('message', (question) => {
  if (question === 'watch') {
    delays = monitorEventLoopDelay({ resolution: 1 });
    delays.enable();
  } else delays?.disable();
  if (question === 'collect') globalThis.gc?.();
  const { user, system } = process.cpuUsage();
  process.send?.({
    ...process.memoryUsage(),
    peakRss: process.resourceUsage().maxRSS * 1024,
    cpuMs: (user + system) / 1000,
    longestStallMs: (delays?.max ?? 0) / 1e6,
  });
});
process.channel?.unref();
