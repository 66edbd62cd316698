import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { ADMIN_TOKEN, apiClient } from '../support/api.ts';
import { chain } from '../support/app.ts';
import { createStorage } from '../support/database.ts';
import { startMcpServer } from '../support/mcp-server.ts';
import { runCommand, startProcess } from '../support/process.ts';
import { startSlack } from '../support/slack/index.ts';
import { button, choice, field, node, sees, useStudio } from './studio.ts';

let slack, mcp, support;
beforeAll(async () => {
  [slack, mcp] = await Promise.all([startSlack(), startMcpServer()]);
  support = slack.addChannel('support');
});
afterAll(() => Promise.all([slack.close(), mcp.close()]));
const studio = useStudio(() => ({ ...slack.env, THREADLOOM_ALLOW_HOSTS: new URL(mcp.url).host }));

test('a sign-in link works once, the token works too, and scripts cannot read the cookie', async () => {
  const { path } = await studio.app.post('/api/sign-in-links');
  const first = await studio.visitor();
  await first.goto(path);
  await sees(first, 'Get your first bot answering');
  expect(await first.evaluate('document.cookie + location.hash')).toBe('');

  const second = await studio.visitor();
  await second.goto(path);
  await sees(second, 'already used');
  await second.getByLabel('Admin token').fill('wrong');
  await button(second, 'Sign in').click();
  await sees(second, 'The token is wrong');
  await second.getByLabel('Admin token').fill(ADMIN_TOKEN);
  await button(second, 'Sign in').click();
  await sees(second, 'Get your first bot answering');
});

test('the links that `start` and `sign-in` print open the studio, under a strict policy', async () => {
  const storage = await createStorage();
  const server = await startProcess(storage.env);
  onTestFinished(() => server.kill().then(storage.remove));
  const printed = server.output() + (await runCommand(['sign-in'], storage.env)).stdout;
  const links = printed.match(/http\S+#sign-in=\S+/g);
  expect(new Set(links).size).toBe(2);
  for (const link of links) {
    const page = await studio.visitor({ baseURL: server.url() });
    const policy = (await page.goto(link)).headers()['content-security-policy'];
    expect(policy).toMatch(/^default-src 'none'; script-src 'self';.* img-src 'self';.* frame-ancestors 'none'/);
    expect(policy).not.toContain('unsafe');
    await sees(page, 'No runs yet');
  }
});

test('an agent made in one form and bound to a channel by name answers in Slack', async () => {
  await slack.connected();
  const page = await studio.open('/agents');
  await field(page, 'Name').fill('Help desk');
  await field(page, 'Instructions').fill('Be brief.');
  await button(page, 'Publish').click();
  await sees(page, 'Version 1 is live');

  await page.getByRole('link', { name: 'Channels' }).click();
  await sees(page, 'Connected');
  await button(page, 'New binding').click();
  await choice(page, 'Channel').selectOption({
    label: await page.getByRole('option', { name: /^#support/ }).textContent(),
  });
  await choice(page, 'Workflow').selectOption({ label: 'Help desk' });
  await button(page, 'Save').click();
  await page.getByRole('cell', { name: /^#support/ }).waitFor();

  await button(page, 'New command').click();
  await field(page, 'Name').fill('/Help');
  await choice(page, 'Workflow').selectOption({ label: 'Help desk' });
  await field(page, 'Description').fill('Ask the desk');
  await button(page, 'Save').click();
  await page.getByRole('cell', { name: '/help', exact: true }).waitFor();

  studio.model.script('Turn it off and on.');
  const question = await slack.say(slack.addUser('asker'), support, 'It is stuck', { mention: true });
  await expect
    .poll(() => slack.botMessages(slack.threadOf(question)).map(({ text }) => text))
    .toEqual(['Turn it off and on.']);
  expect(studio.model.requests.at(-1).system).toContain('Be brief.');

  await page.getByRole('link', { name: 'Runs' }).click();
  await page.getByRole('link', { name: 'Slack' }).click();
  await expect
    .poll(() => page.locator('.bubble').allTextContents())
    .toEqual(['askerIt is stuck', 'Turn it off and on.']);
});

test('a copy of an example runs, and its approval is decided from the list and recorded', async () => {
  const page = await studio.open('/workflows');
  await button(page, /Expense request Reads/).click();
  await button(page, 'Create').click();
  await button(page, 'Test').click();
  await field(page, 'Message').fill('Conference ticket 450');
  await button(page, 'Send').click();
  await sees(page, 'Needs approval');
  await page.getByRole('link', { name: /^Approvals/ }).click();
  await page.getByRole('heading', { name: 'Approvals' }).waitFor();
  await field(page, 'Reason').fill('Over budget');
  await button(page, 'Reject').click();
  await sees(page, 'Nothing is waiting');
  await button(page, 'Audit log').click();
  await sees(page.getByRole('row', { name: /expense-request-2/ }), 'Over budget');
});

test('dropped documents become searchable, and one that cannot be read says why', async () => {
  const page = await studio.open('/knowledge');
  await button(page, 'New base').click();
  await page.keyboard.type('справочник');
  await page.keyboard.press('Enter');
  const zone = page.getByRole('region', { name: 'Upload' });
  await zone.waitFor();
  const dataTransfer = await page.evaluateHandle(`(() => {
    const transfer = new DataTransfer();
    transfer.items.add(new File(['not a PDF'], 'broken.pdf'));
    transfer.items.add(new File(['# Leave\\n\\nEveryone has 28 days of holiday.'], 'leave.md'));
    return transfer;
  })()`);
  await zone.dispatchEvent('drop', { dataTransfer });
  await sees(page.getByRole('row', { name: /leave\.md/ }), 'Ready');
  await page
    .getByRole('row', { name: /broken\.pdf/ })
    .locator('.problem')
    .waitFor();
  await page.getByRole('searchbox').fill('days of holiday');
  await button(page, 'Search').click();
  await sees(page.getByRole('article'), 'Everyone has 28 days');

  await button(page, 'Delete leave.md').click();
  await button(page, 'Delete').click();
  await expect.poll(async () => (await studio.app.get('/api/knowledge/справочник')).documents.ready).toBe(0);
});

test('secrets, MCP servers and API keys are managed without a terminal', async () => {
  await studio.app.publish({ ...chain([]), name: 'Echo' }, 'echo');
  const page = await studio.open('/settings');
  await button(page, 'New secret').click();
  await field(page, 'Name').fill('CRM');
  await page.getByLabel('Value').fill('not-a-real-token');
  await button(page, 'Save').click();
  await sees(page, '{{secrets.CRM}}');

  await button(page, 'API keys').click();
  await choice(page, 'Workflow').selectOption('echo');
  await button(page, 'New key').click();
  await field(page, 'Name').fill('Website');
  await button(page, 'Create').click();
  const holder = apiClient(studio.app.url, await field(page, 'API key').inputValue());
  expect((await holder.run('echo', 'ping')).output).toBe('ping');
  await button(page, 'Close').click();
  await button(page, 'Delete Website').click();
  await button(page, 'Delete').click();
  await expect.poll(async () => (await holder.request('GET', '/api/runs')).status).toBe(401);

  await button(page, 'MCP servers').click();
  await button(page, 'New server').click();
  await field(page, 'Name').fill('desk');
  await field(page, 'URL').fill(mcp.url);
  await button(page, 'Save').click();
  await button(page, 'Show tools').waitFor();
  await page.goto('/workflows/echo');
  await node(page, 'start').click();
  await button(page, 'Add MCP tool').click();
  await choice(page, 'Server').selectOption('desk');
  await choice(page, 'Tool').selectOption('read');
  await field(page, 'text').fill('{{input}}');
  await expect
    .poll(async () => (await studio.draft('echo'))?.nodes[1]?.config)
    .toEqual({ server: 'desk', tool: 'read', arguments: { text: '{{input}}' } });
});
