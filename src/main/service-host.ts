import type { CallApi } from '../contract/api.ts';
import type { OwnerEvent } from '../contract/events.ts';
import { dataFolder } from '../shared/data-folder.ts';
import type { Service } from '../service/service.ts';
import { startOrAsk } from './start-or-ask.ts';
import type { FileRef, FileWriter } from '../a2a/model/files.ts';

/** The service, called with the owner's rights. During a restore, calls wait until it has restarted. */
export interface ServiceHost {
  call: CallApi;
  createFile(): Promise<FileWriter>;
  readFile(file: FileRef): Promise<AsyncIterable<Buffer>>;
  listen(listener: (event: OwnerEvent) => void): void;
  wake(): void;
  suspend(): void;
  restore(request: { path: string; passphrase: string; replace: boolean }): Promise<void>;
  stop(): Promise<void>;
}

export async function hostService(): Promise<ServiceHost> {
  const listeners: ((event: OwnerEvent) => void)[] = [];
  const emit = (event: OwnerEvent): void => listeners.forEach((listener) => listener(event));

  async function start(): Promise<Service> {
    const service = await startOrAsk();
    service.listen(emit);
    return service;
  }
  let running = start();
  await running;

  return {
    call: async (name, input) => (await running).call({ kind: 'owner', mayAcceptHooks: true }, name, input),
    createFile: async () => (await running).createFile({ kind: 'owner' }),
    readFile: async (file) => (await running).readFile(file),
    listen: (listener) => listeners.push(listener),
    wake: () => void running.then((service) => service.wake()),
    suspend: () => void running.then((service) => service.suspend()).catch(console.error),
    async restore(request) {
      const restored = running.then(async (service) => {
        const { restoreInbox } = await import('../service/restore.ts');
        await service.stop();
        await restoreInbox({
          ...request,
          home: dataFolder(),
          onProgress: (done, total) => emit({ type: 'progress', job: 'restore', done, total }),
        });
      });
      // A restore that fails leaves the old inbox in place, so the service starts again either way.
      running = restored.then(start, start);
      await running;
      await restored;
      emit({ type: 'changed', topics: ['tasks', 'settings'], taskIds: null });
    },
    stop: async () => (await running).stop(),
  };
}
