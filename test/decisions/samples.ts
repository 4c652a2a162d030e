// Small messages with the shapes that LangChain 1.6, agent-inbox and ADK 2.0 send.
import { randomUUID } from 'node:crypto';

export const REFUND = { order: 'A-1042', amount: 120, notify: true };

export const langchain = (
  args: unknown = REFUND,
  allowedDecisions = ['approve', 'edit', 'reject'],
  name = 'refund',
) => ({
  actionRequests: [
    {
      name,
      args,
      description: `Tool execution requires approval\n\nTool: ${name}\nArgs: ${JSON.stringify(args, null, 2)}`,
    },
  ],
  reviewConfigs: [{ actionName: name, allowedDecisions }],
});

export const TWO_ACTIONS = {
  action_requests: [
    { name: 'refund', args: REFUND, description: 'The parcel came broken.' },
    { name: 'send_email', args: { to: 'kim@example.com', body: 'Sorry.\nA refund is on its way.' } },
  ],
  review_configs: [
    { action_name: 'send_email', allowed_decisions: ['approve', 'reject'] },
    { action_name: 'refund', allowed_decisions: ['approve', 'edit', 'reject'] },
  ],
};

export const agentInbox = (config = {}) => ({
  action_request: { action: 'refund', args: REFUND },
  config: { allow_accept: true, allow_edit: true, allow_respond: true, allow_ignore: true, ...config },
});

export const adkConfirmation = (payload?: unknown, id = 'adk-1') => ({
  id,
  name: 'adk_request_confirmation',
  args: {
    originalFunctionCall: { id: 'call-1', name: 'refund', args: REFUND },
    toolConfirmation: { hint: 'Refund this order?', confirmed: false, payload },
  },
});

export const adkInput = (response_schema: unknown) => ({
  id: 'adk-2',
  name: 'adk_request_input',
  args: { message: 'Which city?', payload: null, response_schema },
});

export const form = (properties: object, required: string[] = [], message = 'Book the offsite') => ({
  message,
  requestedSchema: { type: 'object', properties, required },
});

export const BOOKING = form(
  {
    name: { type: 'string', title: 'Booked for', minLength: 2 },
    guests: { type: 'integer', title: 'Guests', minimum: 1, maximum: 12, default: 4 },
    day: { type: 'string', title: 'Day', format: 'date' },
    room: {
      type: 'string',
      title: 'Room',
      oneOf: [
        { const: 's', title: 'Studio' },
        { const: 'h', title: 'Hall' },
      ],
    },
    extras: {
      type: 'array',
      title: 'Extras',
      items: { enum: ['Lunch', 'Projector', 'Parking'] },
      maxItems: 2,
    },
    remind: { type: 'boolean', title: 'Send a reminder', description: 'The day before, by email.' },
  },
  ['name', 'day'],
);

export const CHOICE = form(
  { slot: { type: 'string', enum: ['Tuesday 10:00', 'Thursday 14:00'] } },
  ['slot'],
  'When shall we meet?',
);

export const sendData = (caller, data: unknown, fields = {}) =>
  caller.send('', { messageId: randomUUID(), parts: [{ data }], ...fields });
