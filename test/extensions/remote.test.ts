import { createServer } from 'node:http';
import { AgentCard, Task, TaskArtifactUpdateEvent, TaskStatusUpdateEvent } from '@a2a-js/sdk';
import { AgentEvent, DefaultRequestHandler, InMemoryTaskStore } from '@a2a-js/sdk/server';
import { agentCardHandler, jsonRpcHandler, UserBuilder } from '@a2a-js/sdk/server/express';
import express from 'express';
import { expect, test } from 'vitest';
import { listen } from '../support/loopback.ts';
import { delegate, endings, eventOf, folderWith, meeting, playCalls, script, stage } from '../support/scenario.ts';

/** Streams its task back in two pieces. The task "hang" stops after the first, and "fail" fails. */
async function remoteAgent({
  version = '1.0',
  streaming = true,
  onCard = () => {},
  cuts = false,
  failedPolls = 0,
} = {}) {
  const app = express();
  const url = `http://${await listen(createServer(app))}`;
  const seen = { headers: [], methods: [], cancelled: 0 };
  const about = {
    name: 'echo',
    description: 'Echoes.',
    version: '1',
    capabilities: { streaming },
    defaultInputModes: ['text'],
    defaultOutputModes: ['text'],
    skills: [],
  };
  const card = {
    ...about,
    supportedInterfaces: [{ url: `${url}/rpc`, protocolBinding: 'JSONRPC', protocolVersion: version }],
  };
  const end = (bus, ids, state) => {
    bus.publish(AgentEvent.statusUpdate(TaskStatusUpdateEvent.fromJSON({ ...ids, status: { state } })));
    bus.finished();
  };
  const executor = {
    async execute({ taskId, contextId, userMessage }, bus) {
      const task = userMessage.parts[0].content.value;
      const send = (text, append) =>
        bus.publish(
          AgentEvent.artifactUpdate(
            TaskArtifactUpdateEvent.fromJSON({
              taskId,
              contextId,
              append,
              artifact: { artifactId: 'a', parts: [{ text }] },
            }),
          ),
        );
      bus.publish(AgentEvent.task(Task.fromJSON({ id: taskId, contextId, status: { state: 'TASK_STATE_WORKING' } })));
      if (task === 'chat') {
        for (const [index, text] of ['The answer ', 'is 42'].entries()) {
          const status = {
            state: 'TASK_STATE_WORKING',
            message: { messageId: `m${index}`, role: 'ROLE_AGENT', parts: [{ text }] },
          };
          bus.publish(AgentEvent.statusUpdate(TaskStatusUpdateEvent.fromJSON({ taskId, contextId, status })));
        }
        return end(bus, { taskId, contextId }, 'TASK_STATE_COMPLETED');
      }
      send('You said: ', false);
      if (task === 'hang') await new Promise(() => {});
      send(task, true);
      end(bus, { taskId, contextId }, task === 'fail' ? 'TASK_STATE_FAILED' : 'TASK_STATE_COMPLETED');
    },
    async cancelTask(taskId, bus) {
      seen.cancelled++;
      end(bus, { taskId }, 'TASK_STATE_CANCELED');
    },
  };
  const requestHandler = new DefaultRequestHandler(AgentCard.fromJSON(card), new InMemoryTaskStore(), executor);
  app.post('/token', (request, response) =>
    response.json({ access_token: atob(request.headers.authorization.slice(6)) }),
  );
  app.get('/old.json', (_, response) =>
    response.json({ ...about, url: `${url}/rpc`, protocolVersion: '0.3.0', preferredTransport: 'JSONRPC' }),
  );
  app.get('/bad.json', (_, response) => response.json({ name: 'x' }));
  app.use('/.well-known', async (_, __, next) => next(await onCard()));
  app.use('/.well-known/agent-card.json', agentCardHandler({ agentCardProvider: requestHandler }));
  app.use(
    '/rpc',
    express.json(),
    (request, response, next) => {
      seen.headers.push(request.headers);
      seen.methods.push(request.body.method);
      if (request.body.method === 'GetTask' && failedPolls-- > 0) return response.sendStatus(503);
      if (cuts && request.body.method === 'SendStreamingMessage') cutAfterFirstEvent(response);
      next();
    },
    jsonRpcHandler({
      requestHandler,
      userBuilder: UserBuilder.noAuthentication,
      legacyCompat: { enabled: version === '0.3' },
    }),
  );
  return { url, card, seen };
}

function cutAfterFirstEvent(response) {
  const write = response.write.bind(response);
  response.write = (event) => {
    response.write = () => true;
    response.end = () => {};
    return write(event, () => response.destroy());
  };
}

const far = (fields) => ({ far: { description: 'Far away.', kind: 'remote', ...fields } });
const ask = (task, fields, options) =>
  playCalls({ root: [delegate(task, 'far')] }, { agents: far(fields), ...options });

test.each([
  ['1.0, by its address', {}, ({ url }) => ({ agentCardUrl: url }), 'SendStreamingMessage'],
  ['1.0, by an inline card', {}, ({ card }) => ({ agentCardJson: JSON.stringify(card) }), 'SendStreamingMessage'],
  ['1.0, without streaming', { streaming: false }, ({ url }) => ({ agentCardUrl: url }), 'SendMessage'],
  ['0.3', { version: '0.3' }, ({ url }) => ({ agentCardUrl: `${url}/old.json` }), 'message/stream'],
])('protocol %s', async (_, kind, fieldsFor, method) => {
  const remote = await remoteAgent(kind);
  const { got, events } = await ask('hello', fieldsFor(remote));
  const streamed = events.filter(({ type, agentId }) => type === 'text' && agentId === '1.1').map(({ text }) => text);
  expect([got('root')[0], streamed.join(''), remote.seen.methods[0]]).toEqual([
    'You said: hello',
    'You said: hello',
    method,
  ]);
});

test.each([
  [() => ({ type: 'apiKey', key: '$SECRET' }), { 'x-api-key': 's' }],
  [() => ({ type: 'http', scheme: 'Bearer', token: '$SECRET' }), { authorization: 'Bearer s' }],
  [() => ({ type: 'http', scheme: 'Basic', username: 'u', password: 'p' }), { authorization: `Basic ${btoa('u:p')}` }],
  [
    (url) => ({ type: 'oauth', token_url: `${url}/token`, client_id: 'id', client_secret: '$SECRET' }),
    { authorization: 'Bearer id:s' },
  ],
])('authentication %# sends %j', async (authAt, headers) => {
  const { url, seen } = await remoteAgent();
  await ask('hello', { agentCardUrl: url, auth: authAt(url) }, { env: { SECRET: 's' } });
  expect(seen.headers).toMatchObject([headers]);
});

test('a cancel reaches the server, and what was streamed is kept', async () => {
  const { url, seen } = await remoteAgent();
  const { engine } = await stage(() => ({ calls: [delegate('hang', 'far')] }), { agents: far({ agentCardUrl: url }) });
  const run = engine.run('root');
  for await (const { type, agentId } of run.events()) if (type === 'text' && agentId === '1.1') run.cancel();
  expect((await run.result).agents[1]).toMatchObject({
    status: 'cancelled',
    text: expect.stringContaining('You said:'),
  });
  await expect.poll(() => seen.cancelled, { timeout: 10_000 }).toBe(1);
});

test.each([
  ['fail', '', {}, 'failed: remote'],
  ['hello', '/bad.json', {}, 'failed: remote'],
  ['hang', '', { timeoutMs: 1000 }, 'exhausted: time'],
])('the task %s with the card %j and %j ends as %s, and the run goes on', async (task, path, limits, ending) => {
  const { url } = await remoteAgent();
  expect(endings((await ask(task, { agentCardUrl: url + path, ...limits })).result)).toEqual({
    1: 'completed',
    1.1: ending,
  });
});

test.each([
  ['before its task was sent, it is sent', 'hello', 'completed'],
  ['after its task was sent, it is not sent again', 'hang', 'failed: remote'],
])('on resuming a run that was stopped %s', async (_, task, ending) => {
  const [isFetching, isStopped] = [meeting(), meeting()];
  const onCard = () => (task === 'hello' ? isFetching.arrive().then(() => isStopped.met) : undefined);
  const { url, seen } = await remoteAgent({ onCard });
  const { engine } = await stage(script({ root: [[delegate(task, 'far')]] }), {
    agents: far({ agentCardUrl: url }),
    journalDir: folderWith(),
  });
  const run = engine.run('root');
  await (task === 'hello' ? isFetching.met : eventOf(run, { type: 'text', agentId: '1.1' }));
  run.cancel();
  await run.result;
  isStopped.arrive();
  expect(endings(await engine.resume(run.id).result)).toEqual({ 1: 'completed', 1.1: ending });
  expect(seen.methods.filter((method) => method.startsWith('Send'))).toHaveLength(1);
});

test('an answer that comes as status messages is kept whole', async () => {
  const { url } = await remoteAgent();
  expect((await ask('chat', { agentCardUrl: url })).got('root')).toEqual(['The answer is 42']);
});

test.each([
  ['hello', 1, 'You said: hello'],
  ['chat', 0, 'The answer is 42'],
  ['hello', 5, expect.stringContaining('503')],
])(
  'when the stream of the task %s is cut and %i polls fail, it is not sent again',
  async (task, failedPolls, report) => {
    const { url, seen } = await remoteAgent({ cuts: true, failedPolls });
    expect((await ask(task, { agentCardUrl: url })).got('root')).toEqual([report]);
    expect(seen.methods.filter((method) => method.startsWith('Send'))).toHaveLength(1);
  },
);
