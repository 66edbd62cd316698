// What the studio costs the browser on a large graph and a long trace. Run it with `npm run bench:studio`.
import type { Page } from 'playwright-core';
import { test } from 'vitest';
import { centre, field, node, useStudio } from '../test/browser/studio.ts';
import { graph } from '../test/support/app.ts';

const studio = useStudio();
const REPEATS = 40;

/** Prints the main thread's CPU time for an action and the frame that shows it. */
async function measure(page: Page, name: string, repeats: number, act: (n: number) => Promise<unknown>) {
  const session = await page.context().newCDPSession(page);
  await session.send('Performance.enable', { timeDomain: 'threadTicks' });
  const read = async () =>
    Object.fromEntries((await session.send('Performance.getMetrics')).metrics.map(({ name, value }) => [name, value]));
  const before = await read();
  for (let n = 0; n < repeats; n++) {
    await act(n);
    await page.evaluate('new Promise(requestAnimationFrame)');
  }
  const after = await read();
  const each = (metric: string) => (((after[metric] - before[metric]) * 1000) / repeats).toFixed(1);
  console.log(
    `${name}: ${each('TaskDuration')} ms (script ${each('ScriptDuration')}, style ${each('RecalcStyleDuration')}, layout ${each('LayoutDuration')})`,
  );
  await session.detach();
}

test('200 nodes, all in view', async () => {
  const ids = Array.from({ length: 199 }, (_, n) => `n${n}`);
  const definition = graph(
    Object.fromEntries(ids.map((id) => [id, ['message', { text: `Step ${id}: {{lastOutput}}` }]])),
    [['start', ...ids].join(' > ')],
  );
  const nodes = definition.nodes.map((each, n) => ({
    ...each,
    position: { x: (n % 10) * 300, y: Math.floor(n / 10) * 150 },
  }));
  await studio.app.put('/api/workflows/large', { ...definition, nodes });
  const page = await studio.open('/workflows');
  await measure(page, 'open the editor', 1, () =>
    page
      .locator('a[href="/workflows/large"]')
      .click()
      .then(() => node(page, 'n198').waitFor()),
  );

  await measure(page, 'nothing, a frame', REPEATS, async () => undefined);
  const { x, y } = await centre(node(page, 'n91'));
  await page.mouse.move(x, y);
  await page.mouse.down();
  await measure(page, 'drag a node, a frame', REPEATS, (n) => page.mouse.move(x + n * 2, y + n));
  await page.mouse.up();
  await measure(page, 'pan, a frame', REPEATS, (n) => page.mouse.wheel(0, n < REPEATS / 2 ? 6 : -6));
  await node(page, 'n100').click();
  await field(page, 'Text').click();
  await measure(page, 'type, a key', REPEATS, () => page.keyboard.press('a'));
});

test('5,000 steps', async () => {
  const loop = graph({ each: ['foreach', { items: '{{input}}' }], copy: ['set', { values: { n: '{{each.item}}' } }] }, [
    'start > each.each > copy > each',
  ]);
  const run = await studio.app.run(
    loop,
    Array.from({ length: 5000 }, (_, n) => n),
  );
  const page = await studio.open('/runs');
  await measure(page, 'open the trace', 1, () =>
    page
      .locator(`a[href="/runs/${run.id}"]`)
      .click()
      .then(() => node(page, 'copy').waitFor()),
  );
  await page.locator('.waterfall').hover();
  await measure(page, 'scroll, a frame', REPEATS, () => page.mouse.wheel(0, 120));
  await page.locator('.waterfall').focus();
  await measure(page, 'select the next step', REPEATS, () => page.keyboard.press('ArrowDown'));
});
