// Keeps each attached file in this browser until the service has it, so that a reload while out of reach loses no photo.
import type { Unsent, Upload } from '../core/unsent.ts';

const CACHE = 'attachments';

function whenOver({ uploads }: Unsent, { canceler }: Upload): Promise<void> {
  return new Promise((resolve) => {
    function check(): void {
      if (uploads.get().some((upload) => upload.canceler === canceler)) return;
      unsubscribe();
      resolve();
    }
    const unsubscribe = uploads.subscribe(check);
    check();
  });
}

/** The lock tells other tabs that this one is still at work on the file. */
function keep(unsent: Unsent, upload: Upload): Promise<void> {
  const { id, file } = upload;
  const url = `${location.origin}/attachments/${crypto.randomUUID()}?${new URLSearchParams({ id, name: file.name })}`;
  return navigator.locks.request(url, async () => {
    const cache = await caches.open(CACHE);
    await cache.put(url, new Response(file));
    await whenOver(unsent, upload);
    await cache.delete(url);
  });
}

/** Attaches what an earlier page left, and keeps what is attached from now on. */
export async function keepFiles(unsent: Unsent): Promise<void> {
  const kept = new WeakSet<File>();
  unsent.uploads.subscribe(() => {
    for (const upload of unsent.uploads.get().filter(({ file }) => !kept.has(file))) {
      kept.add(upload.file);
      // With the storage full, the upload goes on from memory.
      keep(unsent, upload).catch(() => {});
    }
  });

  const cache = await caches.open(CACHE);
  async function resume(url: string): Promise<void> {
    const blob = await (await cache.match(url))?.blob();
    if (!blob) return;
    const { searchParams } = new URL(url);
    const file = new File([blob], searchParams.get('name') ?? '', { type: blob.type });
    kept.add(file);
    // The file joins the stored writing, which must be here first.
    await unsent.load();
    await unsent.attach(searchParams.get('id') ?? '', [file]);
    await cache.delete(url);
  }
  const urls = (await cache.keys()).map(({ url }) => url);
  await Promise.all(
    urls.map((url) => navigator.locks.request(url, { ifAvailable: true }, (lock) => lock && resume(url))),
  );
}

export const forgetFiles = (): Promise<boolean> => caches.delete(CACHE);
