import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { buffer } from 'node:stream/consumers';
import { afterAll, beforeAll, expect, test, vi } from 'vitest';
import { chatIn } from '../chat/scene.ts';
import { ADMIN_TOKEN, chain } from '../support/api.ts';
import { createStorage } from '../support/database.ts';
import { startModelServer } from '../support/model-server.ts';
import { startProcess } from '../support/process.ts';
import { startSlack } from '../support/slack/index.ts';

const received: { path: string; headers: any; body: Buffer }[] = [];
const collector = createServer(async (request, response) => {
  received.push({ path: request.url as string, headers: request.headers, body: await buffer(request) });
  response.end();
});

let storage: Awaited<ReturnType<typeof createStorage>>;
let slack: Awaited<ReturnType<typeof startSlack>>;
let model: Awaited<ReturnType<typeof startModelServer>>;
let env: Record<string, string>;
const seen = { output: '', metrics: '', anonymous: 0, approved: undefined, failed: undefined };

const sentAs = (type: string) => received.filter(({ headers }) => headers['content-type'] === type);
const valuesOf = ({ attributes }) =>
  Object.fromEntries(attributes.map(({ key, value }) => [key, Object.values(value)[0]]));
const batches = () => sentAs('application/json').flatMap(({ body }) => JSON.parse(String(body)).resourceSpans);
const spansOf = (run) =>
  batches()
    .flatMap(({ scopeSpans }) => scopeSpans.flatMap(({ spans }) => spans))
    .filter(({ traceId }) => traceId === run.id.replaceAll('-', ''));

// One conversation: a tool that uses a secret, a retried model call, an approval across a restart, and a failure.
beforeAll(async () => {
  [storage, slack, model] = await Promise.all([createStorage(), startSlack({ rateLimits: false }), startModelServer()]);
  await once(collector.listen(0, '127.0.0.1'), 'listening');
  const host = `127.0.0.1:${(collector.address() as AddressInfo).port}`;
  env = { ...storage.env, ...model.env, OTEL_EXPORTER_OTLP_ENDPOINT: `http://${host}` };
  const watched = {
    ...env,
    ...slack.env,
    THREADLOOM_ALLOW_HOSTS: host,
    THREADLOOM_LOG_LEVEL: 'debug',
    OTEL_EXPORTER_OTLP_PROTOCOL: 'http/json',
    OTEL_EXPORTER_OTLP_HEADERS: 'x-team=blue',
    OTEL_SERVICE_NAME: 'desk-bot',
  };
  const chat = chatIn(() => slack);
  const [ada, channel] = [slack.addUser('Ada'), slack.addChannel('general')];
  let server = await startProcess(watched);
  const stop = async () => {
    await server.kill('SIGTERM');
    seen.output += server.output();
  };
  try {
    await server.put('/api/secrets/TOKEN', { value: 'private-secret' });
    const config = { url: `http://${host}/orders?key={{secrets.TOKEN}}` };
    const tools = [{ type: 'http', name: 'orders', description: 'Finds orders', config }];
    const check = { id: 'check', type: 'approval', config: { message: 'Send {{answer}}?' } };
    await server.publish(
      chain([{ id: 'answer', type: 'agent', config: { tools }, retry: { strategy: 'immediate' } }, check]),
      'desk',
    );
    await server.put('/api/bindings/slack/default', { workflow: 'desk' });
    await slack.connected();
    model.script({ status: 500 }, { calls: [{ name: 'orders', args: {} }] }, 'private-answer');
    const place = await chat.mention(ada, channel, 'private-question');
    const card = await vi.waitUntil(() => slack.botMessages(place).find(({ buttons }) => buttons.length > 0), 60_000);
    await stop();

    server = await startProcess(watched);
    await slack.connected();
    await server.get('/metrics');
    await slack.click(ada, card, 'Approve');
    seen.approved = await vi.waitUntil(async () => (await server.get('/api/runs?status=completed')).items[0], 60_000);
    await server.publish(
      chain([{ id: 'boom', type: 'function', config: { code: 'throw new Error(input)' } }]),
      'broken',
    );
    seen.failed = await server.run('broken', 'private-input');
    seen.metrics = await server.get('/metrics');
    seen.anonymous = (await fetch(`${server.url()}/metrics`)).status;
  } finally {
    await stop();
  }
}, 240_000);
afterAll(async () => {
  collector.close();
  await Promise.all([storage.remove(), slack.close(), model.close()]);
});

test('logs, metrics and traces hold no secret and no message text', () => {
  expect(seen.failed.error.message).toContain('private-input');
  expect(received.map(({ path }) => path)).toContain('/orders?key=private-secret');
  const all = seen.output + seen.metrics + JSON.stringify(batches());
  for (const word of ['private-', ADMIN_TOKEN, slack.env.SLACK_BOT_TOKEN, slack.env.SLACK_APP_TOKEN])
    expect(all).not.toContain(word);
});

test('log lines are JSON, and name their run', () => {
  const lines = seen.output.split('\n').flatMap((line) => (line.startsWith('{') ? JSON.parse(line) : []));
  const about = (run) => lines.filter(({ runId }) => runId === run.id);
  expect(about(seen.approved).at(-1)).toMatchObject({ msg: 'run ended', workflow: 'desk', status: 'completed' });
  expect(about(seen.failed).at(-1)).toMatchObject({ level: 'warn', msg: 'run failed', nodeId: 'boom' });
});

test('metrics need the admin token, and count each run and step once', () => {
  expect(seen.anonymous).toBe(401);
  expect(seen.metrics.split('\n')).toEqual(
    expect.arrayContaining([
      'threadloom_runs_total{workflow="desk",status="completed"} 1',
      'threadloom_runs_total{workflow="broken",status="failed"} 1',
      'threadloom_step_duration_seconds_count{type="approval",status="completed"} 1',
      'threadloom_step_duration_seconds_count{type="function",status="failed"} 1',
      'threadloom_chat_connected{platform="slack"} 1',
      'threadloom_runs_waiting 0',
      'threadloom_processes 1',
      'threadloom_database_up 1',
      expect.stringMatching(/^threadloom_tokens_total{workflow="desk",direction="output"} [1-9]/),
      expect.stringMatching(/^process_resident_memory_bytes \d/),
    ]),
  );
});

test('a run is one trace with a span for each step, though two processes ran it', () => {
  const spans = spansOf(seen.approved);
  const nameOf = (id: string) => spans.find(({ spanId }) => spanId === id)?.name;
  expect(spans.map(({ name, parentSpanId }) => `${nameOf(parentSpanId) ?? ''} > ${name.split(' ')[0]}`).sort()).toEqual(
    [
      ' > run',
      'agent answer > tool',
      'agent answer > turn',
      'agent answer > turn',
      'run desk > agent',
      'run desk > approval',
      'run desk > start',
    ],
  );
  expect(spans.map(valuesOf)).toContainEqual(expect.objectContaining({ 'threadloom.step.attempts': 2 }));
  expect(spansOf(seen.failed).find(({ name }) => name === 'run broken').status.code).toBe(2);
  expect(valuesOf(batches()[0].resource)['service.name']).toBe('desk-bot');
  expect(sentAs('application/json')[0]).toMatchObject({ path: '/v1/traces', headers: { 'x-team': 'blue' } });
});

test.each([
  [{}, true],
  [{ OTEL_TRACES_SAMPLER: 'parentbased_always_off' }, false],
  [{ OTEL_SDK_DISABLED: 'true' }, false],
])('with %o, protobuf is sent: %s', async (more, sent) => {
  const server = await startProcess({ ...env, ...more });
  const run = await server.run('broken').finally(() => server.kill('SIGTERM'));
  const id = Buffer.from(run.id.replaceAll('-', ''), 'hex');
  expect(sentAs('application/x-protobuf').some(({ body }) => body.includes(id))).toBe(sent);
});
