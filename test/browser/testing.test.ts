import { join } from 'node:path';
import type { Page } from 'playwright-core';
import { afterAll, expect, test } from 'vitest';
import { chatIn } from '../chat/scene.ts';
import { chain } from '../support/app.ts';
import { startSlack } from '../support/slack/index.ts';
import { button, field, node, sees, seriousFindings, useStudio } from './studio.ts';

const slack = await startSlack();
afterAll(() => slack.close());
const studio = useStudio(() => slack.env);

const desk = (prompt: string, ...more) => chain([{ id: 'answer', type: 'llm', config: { prompt } }, ...more]);

async function inspect(page: Page, name: string) {
  if (process.env.SCREENSHOTS) await page.screenshot({ path: join(process.env.SCREENSHOTS, `${name}.png`) });
  expect(await seriousFindings(page)).toEqual([]);
}

test('a reply that got a thumbs-down becomes a test, which holds a draft back until it is overridden', async () => {
  const { app, model } = studio;
  const { mention, nextMessage } = chatIn(() => slack);
  const [customer, channel] = [slack.addUser('customer'), slack.addChannel('help')];
  await app.publish(desk('{{input}}'), 'desk');
  await app.put(`/api/bindings/slack/${channel.channel}`, { workflow: 'desk' });
  await slack.connected();
  await app.run('desk', 'Do you ship abroad?');
  const reply = await nextMessage(await mention(customer, channel, 'Where is my <b>parcel</b>?'), 'parcel');
  await expect.poll(async () => (await app.get('/api/deliveries')).items[0]?.status).toBe('sent');
  await slack.thumbsDown(customer, reply);

  const page = await studio.open('/runs');
  await page.getByRole('img', { name: '1 thumbs-down' }).waitFor();
  await inspect(page, 'runs');
  await page.getByRole('checkbox', { name: 'Thumbs-down' }).click();
  await expect.poll(() => page.locator('tbody tr').count()).toBe(1);
  await page.getByTitle('desk', { exact: true }).click();
  await button(page, 'Save as test').click();
  await field(page, 'Name').fill('Parcel question');
  await expect.poll(() => field(page, 'Turns').inputValue()).toContain('Where is my <b>parcel</b>?');
  await inspect(page, 'save-run');
  await button(page, 'Save').click();
  await sees(page, 'must now pass this test');

  await page.getByRole('link', { name: 'Conversation' }).click();
  await page.getByRole('heading', { name: 'Conversation' }).waitFor();
  await inspect(page, 'thread');
  await button(page, 'Save as test').click();
  await field(page, 'Turns').fill('[{"input": "Hi", "results": {"answer": "Hello"}}]');
  await button(page, 'Save').click();
  await expect.poll(async () => (await app.get('/api/workflows/desk/tests')).items).toHaveLength(2);

  const signed = { id: 'sign', type: 'end', config: { output: '{{answer}}\nKind regards' } };
  await app.put('/api/workflows/desk', desk('Be brief: {{input}}', signed));
  await page.goto('/workflows/desk');
  await node(page, 'sign').waitFor();
  model.reset();
  await button(page, 'Publish').click();
  const dialog = page.getByRole('dialog');
  await sees(dialog, '1 test passed');
  await sees(dialog, '2 runs: 2 changed');
  expect(model.requests).toEqual([]);
  await button(dialog, 'Call the models for 2 runs').click();
  await dialog.locator('ins', { hasText: 'Echo: Be brief: Where is my <b>parcel</b>?' }).waitFor();
  await page.setViewportSize({ width: 1440, height: 1200 });
  await inspect(page, 'publish');

  await button(dialog, 'Publish').click();
  expect(await dialog.locator('input:invalid').count()).toBe(2);
  await field(dialog, 'Why publish anyway?').fill('The signature is wanted');
  await field(dialog, 'Your name').fill('Support lead');
  await button(dialog, 'Publish').click();
  await sees(page, /Version \d is live\./);
  expect((await app.get('/api/workflows/desk/overrides')).items).toMatchObject([
    { by: 'Support lead', reason: 'The signature is wanted', failedTests: ['Parcel question'] },
  ]);
  expect(model.requests).toHaveLength(2);
});
