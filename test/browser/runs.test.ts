import { expect, test } from 'vitest';
import { chain, graph } from '../support/app.ts';
import { PNG } from '../support/model-server.ts';
import { button, centre, choice, field, node, sees, useStudio } from './studio.ts';

const studio = useStudio();

async function chatWith(slug: string, definition: object, message = 'Hello') {
  const page = await studio.edit(slug, definition);
  await button(page, 'Test').click();
  await field(page, 'Message').fill(message);
  await button(page, 'Send').click();
  return { page, chat: page.getByRole('log') };
}

function gate() {
  let open: () => void;
  const opened = new Promise<void>((resolve) => {
    open = resolve;
  });
  return { open, opened };
}

test('text streams into the chat while its node is lit, and ends as one message', async () => {
  const [begin, finish] = [gate(), gate()];
  studio.model.script(async () => {
    await begin.opened;
    return { text: ['The first half, ', 'and the rest.'], afterPiece: () => finish.opened };
  });
  const { page, chat } = await chatWith(
    'stream',
    chain([
      { id: 'llm', type: 'llm' },
      { id: 'end', type: 'end' },
    ]),
  );
  await sees(node(page, 'llm'), 'Running');
  await page.locator('.react-flow__edge.animated').waitFor({ state: 'attached' });
  begin.open();
  await sees(chat, 'The first half,');
  finish.open();
  await sees(chat, 'Completed');
  expect(await chat.locator('.bubble').allTextContents()).toEqual(['Hello', 'The first half, and the rest.']);
  await node(page, 'llm').click();
  await sees(page, '10 in, 5 out');
});

test('Stop ends the run and its model call', async () => {
  studio.model.script({ text: ['Thinking'], breaks: 'stall' });
  const { page, chat } = await chatWith('stop', chain([{ id: 'llm', type: 'llm' }]), 'Take your time');
  await expect.poll(() => studio.model.requests.at(-1)?.prompt).toBe('Take your time');
  await button(page, 'Stop').click();
  await sees(chat, 'Cancelled');
  await expect.poll(() => studio.model.requests.at(-1).aborted).toBe(true);
});

test('the chat shows generated images, passes attached ones on, and remembers the thread', async () => {
  const { page, chat } = await chatWith(
    'images',
    chain([
      { id: 'agent', type: 'agent' },
      { id: 'image', type: 'image' },
    ]),
    'A loom',
  );
  await expect
    .poll(() => chat.locator('img').evaluateAll((images: any[]) => images.map((image) => image.naturalWidth)))
    .toEqual([1]);
  const [chooser] = await Promise.all([page.waitForEvent('filechooser'), button(page, 'Attach an image').click()]);
  await chooser.setFiles({ name: 'dot.png', mimeType: 'image/png', buffer: PNG });
  await button(page, 'Remove dot.png').waitFor();
  await field(page, 'Message').fill('Like this');
  await button(page, 'Send').click();
  await expect.poll(() => studio.model.requests.at(-1).prompt).toContain('Like this');
  const { messages } = studio.model.requests.at(-1);
  expect(messages[0].text).toContain('A loom');
  expect(messages.at(-1).images).toHaveLength(1);
});

test('declared inputs become a form, and a question is answered by its buttons', async () => {
  const nodes = [
    { id: 'ask', type: 'ask', port: 'answer', config: { question: 'Which size?', choices: ['Small', 'Large'] } },
    { id: 'end', type: 'end', config: { output: '{{input.count}} × {{ask}}' } },
  ];
  const page = await studio.edit('form', chain(nodes, { inputs: [{ name: 'count', type: 'number', required: true }] }));
  await button(page, 'Test').click();
  await button(page, 'Send').click();
  await sees(page.getByRole('alert'), 'count');
  await page.getByRole('spinbutton', { name: 'count' }).fill('3');
  await button(page, 'Send').click();
  await button(page, 'Large').click();
  await sees(page.getByRole('log'), '3 × Large');
});

test('an approver edits a text, and the edit is what is sent and recorded', async () => {
  const nodes = [
    { id: 'check', type: 'approval', port: 'approve', config: { message: 'Send this?\n{{input}}', edit: '{{input}}' } },
    { id: 'end', type: 'end', config: { output: 'Sent: {{lastOutput}}' } },
  ];
  const { page, chat } = await chatWith('edit-first', chain(nodes), 'Pay \u202e001');
  const card = chat.getByRole('article', { name: 'Approval' });
  await card.waitFor();
  expect(await card.locator('.text').allTextContents()).toEqual(['Send this?', 'Pay \\u202e001']);
  await button(card, 'Edit').click();
  await field(card, 'Text to approve').fill('');
  await expect.poll(() => button(card, 'Approve').isDisabled()).toBe(true);
  await button(card, 'Revert').click();
  await button(card, 'Edit').click();
  await page.keyboard.press('ControlOrMeta+a');
  await page.keyboard.type('Pay 10');
  if (process.env.SCREENSHOTS) await page.screenshot({ path: `${process.env.SCREENSHOTS}/editing.png` });
  await button(card, 'Approve').click();
  await sees(chat, 'Sent: Pay 10');

  await page.goto('/approvals/audit');
  await page.getByText('Text as it then stood').click();
  await sees(page.getByRole('row', { name: /Approved/ }), /^Pay 10$/);
});

test('the canvas follows a test run to a node that was out of sight', async () => {
  const definition = chain([{ id: 'check', type: 'approval', config: { message: 'Go on?' } }]);
  const nodes = definition.nodes.map((each, n) => ({ ...each, position: { x: n * 6000, y: 0 } }));
  const { page } = await chatWith('far-away', { ...definition, nodes });
  await sees(node(page, 'check'), 'Waiting');
  const canvas = await page.locator('#canvas').boundingBox();
  await expect.poll(async () => (await centre(node(page, 'check'))).x).toBeLessThan(canvas.x + canvas.width);
});

test('model output stays text: no HTML, no remote image, no script link', async () => {
  const remote = 'http://127.0.0.1:9/pixel.png';
  studio.model.script(
    `<b id="bold">tag</b> <img src="${remote}"> ![chart](${remote}) [link](javascript:void(0)) **strong**`,
  );
  const { page, chat } = await chatWith('text', chain([{ id: 'llm', type: 'llm' }]), '<i id="mine">hi</i>');
  await chat.locator('strong').waitFor();
  await sees(chat, '<b id="bold">tag</b>');
  await sees(chat, 'Completed');
  const markup = page.locator('main').locator('#bold, #mine, img, a[href^="javascript"]');
  expect(await markup.count()).toBe(0);
  await chat.getByRole('link', { name: 'Trace' }).click();
  await sees(page.getByRole('region', { name: 'Output' }), '<b id="bold">tag</b>');
  expect(await markup.count()).toBe(0);
});

test('a trace reaches through loop passes, turns and subagents, stays on its version, and retries from a step', async () => {
  const subagents = [{ name: 'helper', tools: [{ type: 'function', name: 'add', config: { code: 'return 2;' } }] }];
  const definition = graph(
    { each: ['foreach', { items: ['a'] }], agent: ['agent', { subagents }], last: ['llm', { prompt: 'Sum up' }] },
    ['start > each.each > agent > each.done > last'],
  );
  studio.model.script(
    ({ tools }) => ({
      calls: [
        {
          name: 'helper',
          args: Object.fromEntries(Object.keys(tools[0].parameters.properties).map((name) => [name, 'Add'])),
        },
      ],
    }),
    { calls: [{ name: 'add', args: {} }] },
    'Two',
    'Done',
    { status: 401 },
  );
  await studio.app.run(await studio.app.publish(definition, 'deep'));
  await studio.app.publish(chain([]), 'deep');
  await studio.app.run('deep');

  const page = await studio.open('/runs');
  await choice(page, 'Workflow').selectOption('deep');
  await choice(page, 'Status').selectOption('failed');
  await expect.poll(() => page.locator('tbody tr').count()).toBe(1);
  await page.getByTitle('deep', { exact: true }).click();
  await sees(node(page, 'last'), 'Failed');
  const lines = await page
    .getByRole('treeitem')
    .evaluateAll((items) => items.map((item) => `${item.ariaLevel} ${item.querySelector('.clip').textContent}`));
  expect(lines).toEqual([
    '1 Start',
    '1 each',
    '2 Pass 1',
    '3 Agent',
    '4 Turn 1',
    '4 Subagent helper',
    '5 Turn 1',
    '5 Tool add',
    '5 Turn 2',
    '4 Turn 2',
    '1 last',
  ]);
  await sees(page.getByRole('alert'), 'fatal');

  const asked = studio.model.requests.length;
  await button(page, 'Retry from here').click();
  await button(page.getByRole('dialog'), 'Retry').click();
  await sees(page.getByRole('region', { name: 'Output' }), 'Echo: Sum up');
  expect(studio.model.requests.length - asked).toBe(1);
});

test('a 5,000-step trace draws only the lines in view, and reaches its end by keyboard', async () => {
  const loop = graph({ each: ['foreach', { items: '{{input}}' }], copy: ['set', { values: { n: '{{each.item}}' } }] }, [
    'start > each.each > copy > each',
  ]);
  const run = await studio.app.run(
    loop,
    Array.from({ length: 5000 }, (_, n) => n + 1),
  );
  const page = await studio.open(`/runs/${run.id}`);
  await sees(node(page, 'copy'), '×5000');
  await page.getByRole('tree').press('End');
  await sees(page.getByRole('region', { name: 'Output' }), '5000');
  await page.getByRole('treeitem', { name: /Pass 5000/ }).waitFor();
  expect(await page.getByRole('treeitem').count()).toBeLessThan(60);
});
