// Which task a request is about, before its operation has validated it. Each entry reads the field that its operation
// will read, and in the same way, so that a request cannot be authorized for one task and then act on another.
import { fields, optionalId } from '../codecs/fields.ts';
import type { Invocation } from './bindings/binding.ts';
import type { OperationName } from './operations.ts';

type ReadTaskId = (invocation: Invocation) => string | undefined;

function field(name: 'id' | 'taskId' | 'task_id'): ReadTaskId {
  const schema = fields({ [name]: optionalId });
  return ({ params }) => schema.safeParse(params).data?.[name];
}

const followUp = fields({ message: fields({ taskId: optionalId }) });
const inMessage: ReadTaskId = ({ params }) => followUp.safeParse(params).data?.message.taskId;
const [inId, inTaskId, inToolArguments] = [field('id'), field('taskId'), field('task_id')];
const byVersion: ReadTaskId = (invocation) =>
  invocation.codec.version === '0.3' ? inId(invocation) : inTaskId(invocation);

const READERS: Record<OperationName, ReadTaskId | null> = {
  SendMessage: inMessage,
  SendStreamingMessage: inMessage,
  GetTask: inId,
  ListTasks: null,
  CancelTask: inId,
  SubscribeToTask: inId,
  CreateTaskPushNotificationConfig: inTaskId,
  GetTaskPushNotificationConfig: byVersion,
  ListTaskPushNotificationConfigs: byVersion,
  DeleteTaskPushNotificationConfig: byVersion,
  GetExtendedAgentCard: null,
  invoke: null,
  upload: null,
  listDeliveries: inTaskId,
  redeliver: inTaskId,
  describeByMcp: null,
  sendByMcp: inToolArguments,
  getReplyByMcp: inToolArguments,
};

export const taskNamedIn: ReadTaskId = (invocation) => READERS[invocation.operation]?.(invocation);
