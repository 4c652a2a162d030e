import type { TaskListener } from '../tasks/changes.ts';
import type { TaskCore } from '../tasks/task-core.ts';

/** Keeps the directory, and so the relay, told of which senders have no room left in Requests. */
export function watchRoomInRequests({ directory }: TaskCore): TaskListener {
  return {
    afterCommit({ before, task }) {
      if (before?.bucket === 'requests' || task.bucket === 'requests')
        directory.requestsChanged(task.contactId);
    },
    beforeRemoval(tx, { bucket, contactId }) {
      if (bucket === 'requests') tx.afterCommit(() => directory.requestsChanged(contactId));
    },
  };
}
