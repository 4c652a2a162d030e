// What callers do, and what is done to them by webhooks. Everything that they are told goes to the model.
import { Agent, type IncomingMessage, request, type RequestListener } from 'node:http';
import { createInterface } from 'node:readline';
import { text as textOf } from 'node:stream/consumers';
import { MB } from '../../src/shared/limits.ts';
import {
  type Address,
  type Caller,
  isFinal,
  type Key,
  type Message,
  type Model,
  type Outcome,
  stateOf,
  type Task,
  type Webhook,
} from './model.ts';
import type { World } from './world.ts';

/** Too large for a replica to keep its task's history. */
const LARGE_FILE = Buffer.alloc(1.05 * MB, 'file').toString('base64');

export interface Route {
  caller: Caller;
  key: Key | undefined;
  address: Address;
}

export class Callers {
  /** Requests that have been answered, by outcome. */
  readonly counts = { acknowledged: 0, refused: 0, unknown: 0 };
  readonly #world: World;
  readonly #model: Model;
  readonly #note: (line: string) => void;
  #agent = new Agent({ keepAlive: true });
  #serial = 0;
  #judge = (check: () => void): unknown => check();

  constructor(world: World, model: Model, note: (line: string) => void) {
    this.#world = world;
    this.#model = model;
    this.#note = note;
  }

  /** No such text is part of another. */
  unique = (kind: string) => `${kind}-${++this.#serial}-end`;

  /** Drops every connection, as when the server at its other end is killed. */
  hangUp() {
    this.#agent.destroy();
    this.#agent = new Agent({ keepAlive: true });
  }

  /** Keeps webhooks and responder runs from the model until the returned function is called. */
  holdBack() {
    const [atOnce, checks] = [this.#judge, []];
    this.#judge = (check) => checks.push(check);
    return () => {
      this.#judge = atOnce;
      for (const check of checks) check();
    };
  }

  async #isCutOff() {
    const world = this.#world;
    if (world.laptop === 'quitting') return world.line !== 'up' || !world.wasConnectedAtQuit;
    return world.laptop !== 'on' || (await world.status()).state !== 'connected';
  }

  #post({ caller, key, address }: Route, path: string, body: object) {
    const origin = address === 'relay' ? this.#world.relay.url : this.#world.localUrl;
    const headers = {
      'content-type': 'application/json',
      ...(key && { authorization: `Bearer ${key.secret}` }),
    };
    return new Promise<IncomingMessage>((resolve, reject) =>
      request(
        `${origin}/a2a/ana/${caller.agent}/${path}`,
        { method: 'POST', headers, agent: this.#agent },
        resolve,
      )
        .on('error', reject)
        .end(JSON.stringify(body)),
    );
  }

  /** `isHeld` says that the laptop cannot have had it yet. */
  async #call(route: Route, method: string, params: object, task?: Task) {
    const [world, model] = [this.#world, this.#model];
    const [before, shutOut] = [task?.ending, route.key?.shutOut && { ...route.key.shutOut }];
    const isAway = () => world.laptop === 'off' || world.line === 'cut';
    const wasAway = isAway();
    let [outcome, result, status]: [Outcome, any, number?] = ['unknown', undefined];
    /** The final state that a refusal gives as its reason. */
    let named: string | undefined;
    try {
      const response = await (method.startsWith('v1/')
        ? this.#post(route, method, params)
        : this.#post(route, '', { jsonrpc: '2.0', id: 1, method, params }));
      const body = await textOf(response);
      const json = JSON.parse(body);
      status = response.statusCode;
      if (!json.error && status < 300) [outcome, result] = ['acknowledged', json.result ?? json];
      else if (!/outcome_unknown/i.test(body)) outcome = 'refused';
      if (task && status === 200)
        named = json.error?.message.match(/\b(?:completed|rejected|canceled|failed)\b/)?.[0];
    } catch {
      // The connection broke, so the caller cannot know.
    }
    this.counts[outcome]++;
    const tasks = result?.tasks ?? [result?.task ?? result].filter((each) => each?.status?.state);
    this.#note(
      `${route.caller.name} ${route.key?.id ?? ''} ${method} ${task?.id ?? ''} at ${route.address}: ${outcome} ${status} ${tasks.map((each) => `${each.id} ${stateOf(each)}`).join()}`,
    );
    if (result) model.admitted(route.key, shutOut, route.address);
    const isCutOff = await this.#isCutOff();
    if (named) model.shown({ id: task.id, status: { state: named } }, route.address, { isCutOff });
    const show = () => {
      for (const each of tasks) model.shown(each, route.address, { before, isCutOff });
    };
    return { outcome, result, show, isHeld: route.address === 'relay' && wasAway && isAway() };
  }

  #webhook(task?: Task) {
    const webhook: Webhook = { id: this.unique('hook'), task, state: 'unknown' };
    this.#model.webhooks.push(webhook);
    return { webhook, config: { id: webhook.id, url: `http://${this.#world.outsideHost}/${webhook.id}` } };
  }

  compose({ caller, address }: Route, task?: Task, file?: 'small' | 'large') {
    const text = this.unique('message');
    const bytes = file === 'large' ? LARGE_FILE : file && Buffer.from(this.unique('file')).toString('base64');
    const message: Message = { text, file: bytes, caller, address, task, outcome: 'refused' };
    this.#model.messages.push(message);
    return message;
  }

  /** Sends a message, or sends it again. Returns its task if that is known. */
  async send(route: Route, message: Message, { withWebhook = false, byInvoke = false } = {}) {
    const { text, file, task, outcome: earlier } = message;
    const isFollowUp = task && this.#model.messagesOf(task)[0] !== message;
    const hook = withWebhook ? this.#webhook() : undefined;
    const parts = [{ text }, ...(file ? [{ raw: file }] : [])];
    const params = {
      message: { messageId: text, role: 'ROLE_USER', parts, taskId: isFollowUp ? task.id : undefined },
      configuration: { returnImmediately: true, taskPushNotificationConfig: hook?.config },
    };
    if (task) task.isRecovered = false;
    if (earlier === 'refused') message.outcome = 'unknown';
    message.hadRetiredKey ||= route.key !== route.caller.keys.at(-1);
    this.#note(
      `sending ${text}${file ? ` with ${file.length} bytes` : ''}${hook ? ` and ${hook.webhook.id}` : ''}`,
    );
    const { outcome, result, show, isHeld } = await (byInvoke
      ? this.#call(route, 'v1/invoke', { message: text, message_id: text })
      : this.#call(route, 'SendMessage', params, task));
    if (hook && outcome === 'refused') hook.webhook.state = 'refused';
    if (outcome !== 'unknown') message.outcome = earlier;
    if (!result) return undefined;
    if (earlier === 'refused') Object.assign(message, { isInOrder: true, wasHeld: isHeld });
    const known = this.#model.acknowledged(message, result.task?.id ?? result.task_id);
    if (hook) Object.assign(hook.webhook, { task: known, state: 'added' });
    show();
    return known;
  }

  /** With `isShown` false, it only looks: the model is not told. */
  async get(route: Route, task: Task, isShown = true) {
    const owed = this.#model.owed(task, route.address);
    const { result, show } = await this.#call(route, 'GetTask', { id: task.id }, task);
    if (!result || !isShown) return result;
    show();
    this.#model.shownWhole(result, owed);
    return result;
  }

  async list(route: Route) {
    (await this.#call(route, 'ListTasks', { includeArtifacts: true, historyLength: 0 })).show();
  }

  async upload(route: Route) {
    await this.#call(route, 'v1/files', { some: 'bytes' });
  }

  async cancel(route: Route, task: Task) {
    const earlier = task.cancel;
    task.cancel = { isHeld: false };
    task.isRecovered = false;
    const { outcome, show, isHeld } = await this.#call(route, 'CancelTask', { id: task.id }, task);
    task.cancel = outcome === 'refused' ? earlier : { isHeld: isHeld && outcome === 'acknowledged' };
    show();
  }

  async addWebhook(route: Route, task: Task) {
    const { webhook, config } = this.#webhook(task);
    task.isRecovered = false;
    const params = { taskId: task.id, ...config };
    const { outcome } = await this.#call(route, 'CreateTaskPushNotificationConfig', params, task);
    webhook.state = outcome === 'acknowledged' ? 'added' : outcome;
  }

  async deleteWebhook(route: Route, webhook: Webhook) {
    const { task, id } = webhook;
    const { outcome } = await this.#call(
      route,
      'DeleteTaskPushNotificationConfig',
      { taskId: task.id, id },
      task,
    );
    if (outcome !== 'refused')
      Object.assign(webhook, { state: outcome === 'unknown' ? outcome : 'deleted', isConfirmed: false });
  }

  async listWebhooks(route: Route, task: Task) {
    const gone = this.#model.webhooks.filter(
      ({ state, isConfirmed }) => isConfirmed && state !== 'added' && state !== 'unknown',
    );
    const { result } = await this.#call(route, 'ListTaskPushNotificationConfigs', { taskId: task.id }, task);
    for (const { id, state } of gone)
      this.#model.require(
        !JSON.stringify(result ?? '').includes(id),
        state === 'refused' ? 3 : 1,
        `${id} was ${state}, and is there`,
      );
  }

  /** The stream stays open in the background. */
  async subscribe(route: Route, task: Task) {
    const model = this.#model;
    const shutOut = route.key?.shutOut && { ...route.key.shutOut };
    const body = { jsonrpc: '2.0', id: 1, method: 'SubscribeToTask', params: { id: task.id } };
    const response = await this.#post(route, '', body).catch(() => null);
    if (!response?.headers['content-type']?.includes('event-stream')) return void response?.resume();
    model.admitted(route.key, shutOut, route.address);
    let isOver = false;
    response.on('end', () => model.require(isOver, 4, `a stream of ${task.id} ended as if the task had`));
    createInterface({ input: response })
      .on('error', () => {})
      .on('line', (line) => {
        if (!line.startsWith('data:') || !line.endsWith('}')) return;
        const { result, error } = JSON.parse(line.slice('data:'.length));
        const { status, artifacts } = result?.task ?? result?.statusUpdate ?? {};
        const state = status && stateOf({ status });
        if (status) this.#note(`a stream shows ${task.id} ${state}`);
        if (status) model.shown({ id: task.id, status, artifacts }, route.address, {});
        isOver ||= Boolean(error) || isFinal(state) || state === 'input_required';
      });
  }

  /** Callers' webhooks, and the model behind the responder. */
  serve: RequestListener = (incoming, response) =>
    void textOf(incoming).then(
      async (body) => {
        const isCutOff = await this.#isCutOff();
        const name = incoming.url.slice(1);
        if (name.startsWith('hook')) {
          const { task } = JSON.parse(body);
          this.#note(`${name} is told ${task.id} ${stateOf(task)}${isCutOff ? ', cut off' : ''}`);
          this.#judge(() => this.#model.webhookCalled(name, task, isCutOff));
          return response.end();
        }
        const content = this.unique('draft');
        this.#note(
          `the responder writes ${content} for ${body.match(/message-\d+/g)?.join()}${isCutOff ? ', cut off' : ''}`,
        );
        this.#judge(() => this.#model.responderRan(body, isCutOff));
        return response.end(JSON.stringify({ choices: [{ message: { content } }] }));
      },
      () => response.destroy(),
    );
}
