import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { apiClient } from '../support/api.ts';
import { chain, startTestApp } from '../support/app.ts';

let app;
beforeAll(async () => {
  app = await startTestApp();
});
afterAll(() => app.close());

const says = (output) => chain([{ id: 'end', type: 'end', config: { output } }]);
const gated = (output) =>
  chain([
    { id: 'ok', type: 'approval', config: { message: 'Go?' }, port: 'approve' },
    { id: 'end', type: 'end', config: { output } },
  ]);
const statusOf = async (...request) => (await app.request(...request)).status;
const listed = async (slug) => (await app.get(`/api/workflows/${slug}/versions`)).items.map(({ version }) => version);

describe('versions', () => {
  test('only a change makes a version, and only publishing changes what runs', async () => {
    expect(await app.put('/api/workflows/v', says('one'))).toEqual({ slug: 'v', version: 1 });
    expect(await statusOf('POST', '/api/workflows/v/runs', {})).toBe(409);
    expect((await app.put('/api/workflows/v', says('one'))).version).toBe(1);
    await app.post('/api/workflows/v/publish');
    await app.put('/api/workflows/v', says('two'));
    expect(await app.get('/api/workflows/v')).toMatchObject({
      kind: 'pipeline',
      version: 2,
      publishedVersion: 1,
      definition: JSON.parse(JSON.stringify(says('two'))),
    });
    expect((await app.run('v')).output).toBe('one');
    expect((await app.run('v', '', { version: 2 })).output).toBe('two');
    await app.post('/api/workflows/v/publish');
    expect((await app.run('v')).output).toBe('two');
    await app.post('/api/workflows/v/unpublish');
    expect(await statusOf('POST', '/api/workflows/v/runs', {})).toBe(409);
  });

  test('the last ten are kept, with older ones that are published or in use; a run stays on its own', async () => {
    await app.publish(gated('first'), 'many');
    const run = await app.run('many');
    await app.publish(says('second'), 'many');
    for (let n = 3; n <= 14; n++) await app.put('/api/workflows/many', says(`v${n}`));
    expect(await listed('many')).toEqual([14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 2, 1]);
    await app.post(`/api/approvals/${run.approvals[0].id}`, { decision: 'approve' });
    expect(await app.rest(run.id)).toMatchObject({ version: 1, output: 'first' });
    expect((await listed('many')).slice(10)).toEqual([2]);
    expect(await statusOf('POST', '/api/workflows/many/versions/3/restore')).toBe(404);
    expect(await app.post('/api/workflows/many/versions/5/restore')).toEqual({ slug: 'many', version: 15 });
    expect((await app.run('many', '', { version: 15 })).output).toBe('v5');
  });

  test('of two saves from one version, the second is refused', async () => {
    await app.put('/api/workflows/race', says('base'));
    const statuses = await Promise.all(
      ['a', 'b'].map((text) => statusOf('PUT', '/api/workflows/race?baseVersion=1', says(text))),
    );
    expect(statuses.sort()).toEqual([200, 409]);
  });

  test('a wrong shape cannot be saved; a wrong graph can be saved but not published', async () => {
    const misspelt = await app.request(
      'PUT',
      '/api/workflows/bad',
      chain([{ id: 'a', type: 'message', config: { txet: 'x' } }]),
    );
    expect(misspelt).toMatchObject({ status: 422, body: { error: { code: 'invalid' } } });
    expect(misspelt.body.error.issues).toContainEqual(expect.objectContaining({ path: 'nodes[1].config.txet' }));
    expect(await statusOf('GET', '/api/workflows/bad')).toBe(404);
    await app.put('/api/workflows/bad', says('{{nobody}}'));
    expect(await statusOf('POST', '/api/workflows/bad/publish')).toBe(422);
  });

  test('a deleted workflow stops running, and its old runs keep their graph when the slug is used again', async () => {
    await app.publish(says('old'), 'again');
    const run = await app.run('again');
    await app.delete('/api/workflows/again');
    expect(await statusOf('POST', '/api/workflows/again/runs', {})).toBe(404);
    await app.publish(says('new'), 'again');
    expect([(await app.run('again')).output, await listed('again')]).toEqual(['new', [2]]);
    expect((await app.get(`/api/runs/${run.id}/definition`)).nodes[1].config.output).toBe('old');
  });

  test('an agent is published as a single workflow, and a wrong one saves nothing', async () => {
    await app.put('/api/agents/helper', { instructions: 'Be brief.' });
    expect(await app.get('/api/workflows/helper')).toMatchObject({ kind: 'single', publishedVersion: 1 });
    expect((await app.run('helper')).error.message).toContain('OPENAI_API_KEY');
    const { body } = await app.request('PUT', '/api/agents/helper', { instructions: '{{nothing}}' });
    expect([body.error.issues[0].path, await listed('helper')]).toEqual(['instructions', [1]]);
  });

  test('the working copy makes no versions, can be run, and refuses a stale tab', async () => {
    const { revision } = await app.put('/api/workflows/wip/draft', { definition: says('draft') });
    await app.put('/api/workflows/wip/draft', { definition: says('newer'), revision });
    expect(await statusOf('PUT', '/api/workflows/wip/draft', { definition: says('stale'), revision })).toBe(409);
    expect(await app.run('wip', '', { draft: true })).toMatchObject({ output: 'newer', version: null });
    expect(await statusOf('GET', '/api/workflows/wip')).toBe(404);
  });
});

describe('API keys', () => {
  test('a key starts its own workflow, and reads only its own runs and threads', async () => {
    const slug = await app.publish(says('{{input}}'));
    const newKey = async () => apiClient(app.url, (await app.post(`/api/workflows/${slug}/keys`)).key);
    const [mine, theirs] = [await newKey(), await newKey()];
    const admins = await app.run(slug, 'admin', { threadId: 't' });
    await theirs.run(slug, 'theirs', { threadId: 't' });
    const run = await mine.run(slug, 'mine', { threadId: 't' });

    expect(run).toMatchObject({ output: 'mine', threadId: 't' });
    expect((await mine.get('/api/runs?threadId=t')).items.map(({ id }) => id)).toEqual([run.id]);
    expect((await mine.get('/api/threads/t/messages')).items.map(({ text }) => text)).toEqual(['mine', 'mine']);
    for (const path of [admins.id, `${admins.id}/events`])
      expect((await mine.request('GET', `/api/runs/${path}`)).status).toBe(404);
    expect((await mine.request('POST', `/api/runs/${admins.id}/cancel`)).status).toBe(404);
    expect((await mine.request('POST', '/api/workflows/expense-request/runs', {})).status).toBe(403);
    expect((await mine.request('POST', `/api/workflows/${slug}/runs`, { version: 1 })).status).toBe(403);

    const { items } = await app.get(`/api/workflows/${slug}/keys`);
    expect(Object.keys(items[0])).not.toContain('key');
    await app.delete(`/api/workflows/${slug}/keys/${items[0].id}`);
    expect((await mine.request('GET', '/api/runs')).status).toBe(401);
  });
});

describe('lists and figures', () => {
  test('runs are paged newest first, and counted', async () => {
    const slug = await app.publish(says('{{input.n}}'));
    for (const input of [{ n: 1 }, { n: 2 }, {}, { n: 4 }]) await app.run(slug, input);
    const first = await app.get(`/api/runs?workflow=${slug}&threadId=&status=completed&limit=2`);
    const second = await app.get(`/api/runs?workflow=${slug}&status=completed&limit=2&cursor=${first.nextCursor}`);
    expect([...first.items, ...second.items].map(({ output }) => output)).toEqual([4, 2, 1]);
    expect(second.nextCursor).toBeNull();
    const { total, periods } = await app.get(`/api/stats?workflow=${slug}`);
    expect([total.runs, total.failed, periods.length]).toEqual([4, 1, 24]);
  });
});
