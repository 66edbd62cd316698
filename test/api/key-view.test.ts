import { afterAll, expect, test } from 'vitest';
import { apiClient } from '../support/api.ts';
import { chain, startTestApp } from '../support/app.ts';
import { PNG, startModelServer } from '../support/model-server.ts';

const model = await startModelServer();
const app = await startTestApp(model.env);
afterAll(() => Promise.all([app.close(), model.close()]));

test('an API key sees outlines, posts and questions, and no prompt, tool result or unsent draft', async () => {
  const tool = {
    type: 'function',
    name: 'look',
    config: { code: 'console.log("HIDDEN log"); return "HIDDEN result"' },
  };
  const slug = await app.publish(
    chain([
      { id: 'hello', type: 'message', config: { text: 'One moment' } },
      { id: 'ask', type: 'ask', port: 'answer', config: { question: 'Which order?' } },
      { id: 'draft', type: 'agent', config: { instructions: 'HIDDEN rules', prompt: 'HIDDEN prompt', tools: [tool] } },
      { id: 'check', type: 'approval', port: 'approve', config: { message: 'Send {{draft}}?' } },
    ]),
  );
  model.script({ calls: [{ name: 'look', args: {} }] }, 'HIDDEN draft');
  const client = apiClient(app.url, (await app.post(`/api/workflows/${slug}/keys`)).key);
  const { id, approvals } = await client.run(slug, 'Help', { threadId: 'mine' });
  expect(approvals[0].message).toBe('Which order?');
  await app.post(`/api/approvals/${approvals[0].id}`, { decision: 'approve', value: '7' });
  await expect.poll(async () => (await client.get(`/api/runs/${id}`)).approvals.length).toBe(2);
  await client.post(`/api/runs/${id}/cancel`);

  for (const path of [`/api/runs/${id}`, `/api/runs/${id}/events`, '/api/threads/mine/messages']) {
    const seen = JSON.stringify(await client.get(path));
    expect(seen, path).toContain('One moment');
    expect(seen, path).not.toContain('HIDDEN');
  }
  expect((await client.get(`/api/runs/${id}`)).steps).toContainEqual(
    expect.objectContaining({ nodeId: 'draft', kind: 'node', status: 'completed', output: null }),
  );
  expect(JSON.stringify(await app.get(`/api/runs/${id}`))).toContain('Send HIDDEN draft?');
});

test("an API key reads and reuses the image that its run was given, and another key's runs cannot take it", async () => {
  const slug = await app.publish(chain([]));
  const newClient = async () => apiClient(app.url, (await app.post(`/api/workflows/${slug}/keys`)).key);
  const [owner, other] = [await newClient(), await newClient()];
  const upload = (bytes) => owner.request('POST', '/api/files', bytes, { 'content-type': 'image/png' });
  expect((await upload(Buffer.alloc(0))).status).toBe(422);
  const { body: image } = await upload(PNG);
  const start = (client) => client.request('POST', `/api/workflows/${slug}/runs`, { images: [image.id] });

  expect((await start(owner)).status).toBe(200);
  expect(await start(other)).toMatchObject({
    status: 422,
    body: { error: { message: expect.stringContaining('not an uploaded image') } },
  });
  expect((await other.request('GET', image.url)).status).toBe(404);
  expect((await owner.request('GET', image.url)).status).toBe(200);
  expect((await start(owner)).status).toBe(200);
});
