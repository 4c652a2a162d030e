import type { Refusal } from '../../contract/refusal.ts';
import { isSettled, STATES_BY_WIRE, type TaskSnapshot, type TaskUpdate } from '../../contract/wire.ts';
import { Follower, type OpenRequest } from './follower.ts';

/** Watches a task until it is time to answer a blocking call. */
export class Waiter extends Follower {
  readonly #ending = Promise.withResolvers<Refusal | 'answer' | 'gone'>();

  constructor(request: OpenRequest, onDone: (follower: Follower) => void) {
    super(request, (follower) => {
      this.#ending.resolve('gone');
      onDone(follower);
    });
  }

  get ended(): Promise<Refusal | 'answer' | 'gone'> {
    return this.#ending.promise;
  }

  task({ state }: TaskSnapshot): void {
    if (isSettled(state)) this.finish();
  }

  update(update: TaskUpdate): void {
    if ('statusUpdate' in update && isSettled(STATES_BY_WIRE[update.statusUpdate.status.state]))
      this.finish();
  }

  refuse(refusal: Refusal): void {
    this.#ending.resolve(refusal);
    this.stop();
  }

  finish(): void {
    this.#ending.resolve('answer');
    this.stop();
  }
}
