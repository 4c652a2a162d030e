// An inbox that is behind may have missed a reply, a revocation or a block, so it serves no caller on any listener.
import type { Backend, RequestContext } from '../../a2a/backend.ts';
import { IntrayError } from '../../shared/errors.ts';
import type { Membership } from './membership.ts';

export function refuseWhileBehind(membership: Membership, backend: Backend): Backend {
  function guarded<Rest extends unknown[], Result>(
    run: (context: RequestContext, ...rest: Rest) => Result,
  ): typeof run {
    return (context, ...rest) => {
      if (membership.get()?.mustRecover && context.contact.kind !== 'owner')
        throw new IntrayError(
          'unavailable',
          'This copy of the inbox is out of date, and waits for its owner to resume it. Try again later.',
          { retryAfterSeconds: 60 },
        );
      return run(context, ...rest);
    };
  }

  return {
    ...backend,
    send: guarded(backend.send),
    getTask: guarded(backend.getTask),
    listTasks: guarded(backend.listTasks),
    cancelTask: guarded(backend.cancelTask),
    watch: guarded(backend.watch),
    upload: guarded(backend.upload),
    createWebhook: guarded(backend.createWebhook),
    listWebhooks: guarded(backend.listWebhooks),
    deleteWebhook: guarded(backend.deleteWebhook),
    listDeliveries: guarded(backend.listDeliveries),
    redeliver: guarded(backend.redeliver),
  };
}
