import { expect, test } from 'vitest';
import { button, centre, choice, drag, field, node, sees, useStudio } from './studio.ts';

const studio = useStudio();

test('a person builds a branching workflow with an approval, runs it, approves, reads the trace and restores a version', async () => {
  const page = await studio.open('/workflows');
  await button(page, 'New workflow').click();
  await page.keyboard.type('Spend desk');
  await page.keyboard.press('Enter');
  await node(page, 'start').waitFor();

  // By keyboard: select the start node, add a branch after it, and pick a variable.
  await node(page, 'start').focus();
  await page.keyboard.press('Enter');
  await page.keyboard.press('/');
  await page.keyboard.type('if');
  await page.keyboard.press('Enter');
  await field(page, 'Rule 1 value').fill('');
  await page.keyboard.type('{{inp');
  await page.getByRole('option', { name: /^input/ }).waitFor();
  await page.keyboard.press('Enter');
  await choice(page, 'Rule 1 test').selectOption('is more than');
  await field(page, 'Rule 1 comparison').fill('100');

  // By mouse: a click in the palette joins the first open port, and a drag places a node.
  await button(page, 'Add Approval').click();
  await page.getByRole('heading', { name: 'Approval' }).waitFor();
  await field(page, 'Message').fill('Spend {{input}}?');
  await button(page, 'Close Approval').click();
  await button(page, 'Fit to view').click();
  await button(page, 'Add Message').dragTo(page.locator('.react-flow__pane'), { targetPosition: { x: 560, y: 690 } });
  await sees(node(page, 'message'), 'Text is missing');
  await field(page, 'Text').fill('Go ahead with **{{input}}**.');
  await node(page, 'message').locator('.node-note').filter({ hasText: 'missing' }).waitFor({ state: 'detached' });
  await button(page, 'Close Message').click();
  const port = (id: string, name: string) => centre(node(page, id).locator(`[data-handleid="${name}"]`));
  await drag(page, await port('if', 'else'), await centre(node(page, 'message').locator('.target')));

  // The last edge by keyboard.
  await node(page, 'approval').focus();
  await page.keyboard.press('Enter');
  await choice(page, 'Approve').selectOption('message');
  await button(page, 'Close Approval').click();
  await button(page, 'Tidy up').click();
  // The layout loads on first use, and would move the edge from under the mouse.
  const left = async (id: string) =>
    (await studio.draft('spend-desk'))?.nodes.find((each) => each.id === id)?.position.x;
  await expect.poll(async () => (await left('message')) - (await left('approval'))).toBe(300);

  await page.getByRole('group', { name: 'Edge from start (next) to if' }).dblclick({ force: true });
  await field(page, 'Edge label').waitFor();
  await page.keyboard.type('amount');
  await page.keyboard.press('Enter');
  await expect
    .poll(async () => (await studio.draft('spend-desk'))?.edges)
    .toEqual([
      { from: 'start', to: 'if', label: 'amount' },
      { from: 'if', port: 'if', to: 'approval' },
      { from: 'if', port: 'else', to: 'message' },
      { from: 'approval', port: 'approve', to: 'message' },
    ]);
  expect((await studio.app.get('/api/workflows/spend-desk')).version).toBe(1);

  await button(page, 'Test').click();
  await page.keyboard.type('450');
  await page.keyboard.press('Enter');
  const chat = page.getByRole('log');
  await sees(chat, 'Spend 450?');
  await sees(node(page, 'approval'), 'Waiting');
  await button(chat, 'Approve').click();
  await sees(chat, 'Go ahead with 450.');
  await expect.poll(() => page.locator('.react-flow__edge.taken').count()).toBe(3);
  await node(page, 'message').click();
  await sees(page.getByRole('region', { name: 'Output' }), 'Go ahead with **450**.');

  await chat.getByRole('link', { name: 'Trace' }).click();
  await expect.poll(() => page.getByRole('treeitem').count()).toBe(4);
  await page.getByRole('tree').focus();
  for (let presses = 0; presses < 3; presses++) await page.keyboard.press('ArrowDown');
  await sees(page.getByRole('region', { name: 'Input' }), 'Spend 450?');
  await sees(page.getByRole('article', { name: 'Approval' }), 'Approved');

  await page.getByRole('link', { name: 'Edit workflow' }).click();
  const publish = async (version: number) => {
    await button(page, 'Publish').click();
    await button(page.getByRole('dialog'), 'Publish').click();
    await sees(page.locator('.toolbar'), new RegExp(`^Version ${version} is live$`));
  };
  await publish(2);
  await node(page, 'message').click();
  await field(page, 'Text').fill('Refused.');
  await publish(3);
  expect((await studio.app.run('spend-desk', '5')).output).toBe('Refused.');

  await button(page, 'Versions').click();
  await button(page, /^Version 2/).click();
  await sees(page.getByRole('list', { name: 'Differences' }).locator('ins'), 'Refused');
  await button(page, 'Restore version 2').click();
  await sees(node(page, 'message'), 'Go ahead with');
  await publish(4);
  expect((await studio.app.run('spend-desk', '5')).output).toBe('Go ahead with **5**.');
});
