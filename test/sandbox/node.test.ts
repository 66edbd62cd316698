import { afterAll, expect, test } from 'vitest';
import { chain, graph, startTestApp } from '../support/app.ts';

const app = await startTestApp();
afterAll(() => app.close());

const fn = (id: string, code: string, more = {}) => ({ id, type: 'function', config: { code, ...more } });

test('a function sees input, lastOutput and state, and its log is in the trace', async () => {
  const run = await app.run(
    chain([
      fn('first', 'return input.n + 1'),
      fn('second', 'state.first = 0; return "{{input}}"'),
      fn('third', 'console.log("seen", {n: 1}); return [input, lastOutput, state.first]'),
    ]),
    { n: 1 },
  );
  expect(run.output).toEqual([{ n: 1 }, '{{input}}', 2]);
  expect(run.steps[3]).toMatchObject({ port: 'success', logs: ['seen {"n":1}'] });
});

test('a failure is tried once and leaves by the error port with its line', async () => {
  const nodes = { fn: ['function', { code: '\nthrow new Error("no")' }], end: ['end'] } as any;
  const run = await app.run(graph(nodes, ['start > fn.error > end']));
  expect(run.output).toEqual({ class: 'fatal', message: 'Error: no (line 2)' });
  expect(run.steps[1]).toMatchObject({ port: 'error', attempts: 1 });
});

test('while a function spins, the server answers, other functions run, and the run can be cancelled', async () => {
  const { id } = await app.start(await app.publish(chain([fn('spin', 'for (;;) {}', { timeoutSeconds: 120 })])));
  await app.untilStatus(id, 'running');
  expect((await app.run(chain([fn('quick', 'return 1')]))).output).toBe(1);
  expect((await app.get(`/api/runs/${id}`)).status).toBe('running');
  await app.post(`/api/runs/${id}/cancel`);
  await app.untilStatus(id, 'cancelled');
});
