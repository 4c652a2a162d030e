import type { IntrayError } from '../../../shared/errors.ts';
import {
  isTerminalOrInterrupted,
  STATES_BY_A2A_NAME,
  type TaskSnapshot,
  type TaskUpdate,
} from '../../model/a2a-types.ts';
import { Subscription, type OpenRequest } from './subscription.ts';

/** Watches a task until it is time to answer a blocking call. */
export class BlockingWait extends Subscription {
  readonly #ending = Promise.withResolvers<IntrayError | 'answer' | 'gone'>();

  constructor(request: OpenRequest, onDone: (subscription: Subscription) => void) {
    super(request, (subscription) => {
      this.#ending.resolve('gone');
      onDone(subscription);
    });
  }

  get ended(): Promise<IntrayError | 'answer' | 'gone'> {
    return this.#ending.promise;
  }

  task({ state }: TaskSnapshot): void {
    if (isTerminalOrInterrupted(state)) this.finish();
  }

  update(update: TaskUpdate): void {
    if (
      'statusUpdate' in update &&
      isTerminalOrInterrupted(STATES_BY_A2A_NAME[update.statusUpdate.status.state])
    )
      this.finish();
  }

  refuse(error: IntrayError): void {
    this.#ending.resolve(error);
    this.stop();
  }

  finish(): void {
    this.#ending.resolve('answer');
    this.stop();
  }
}
