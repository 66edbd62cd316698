import assert from 'node:assert/strict';
import { chain, graph } from '../../test/support/workflows.ts';
import { closedLoop, isChosen, median, percentile, printTable, type Row, sample } from '../support/measure.ts';
import type { Postgres } from '../support/postgres.ts';
import { memoryMb } from '../support/processes.ts';
import { type Product, startProduct } from '../support/product.ts';
import { startModel } from '../support/stand-ins.ts';
import { assistant, turn } from '../support/workflows.ts';

const loop = graph(
  {
    loop: ['foreach', { items: '{{input}}' }],
    odd: ['if', { condition: { left: '{{loop.item}}', op: 'gte', right: 0 } }],
    name: ['set', { values: { n: '{{loop.item}}' } }],
  },
  ['start > loop.each > odd.if > name > loop'],
);
const relay = chain(
  Array.from({ length: 5 }, (_, n) => ({ id: `n${n}`, type: 'message', config: { text: '{{lastOutput}}.' } })),
);
const code = (body: string): object =>
  chain([{ id: 'code', type: 'function', config: { code: body, timeoutSeconds: 6 } }]);
/** Text that does not compress, as the worst case for storage. */
const noise = (size: number): string =>
  Array.from({ length: size / 10 }, () => Math.random().toFixed(10).slice(2)).join('');

export async function growth(postgres: Postgres): Promise<void> {
  const model = await startModel();
  const rows: Row[] = [];
  /** Each case gets a new process, so that the peak memory is its own. */
  async function measure(
    Case: string,
    file: object,
    count: number,
    work: (product: Product) => Promise<() => unknown>,
  ): Promise<void> {
    if (!isChosen(Case)) return;
    const product = await startProduct({ DATABASE_URL: await postgres.create(), ...model.env });
    await product.publish('case', file);
    const times = await sample(count, await work(product));
    rows.push({ Case, 'p50 ms': median(times), 'Peak MB': memoryMb(product.pid, 'peak') });
    await product.stop();
  }

  for (const length of [1000, 10_000]) {
    const items = Array.from({ length }, (_, n) => n);
    await measure(
      `loop of ${length.toLocaleString('en')} items`,
      loop,
      10,
      async (product) => () => product.run('case', items),
    );
  }
  for (const size of [10_000, 100_000, 1_000_000]) {
    const text = noise(size);
    await measure(
      `${(size / 1000).toLocaleString('en')} kB through five nodes`,
      relay,
      20,
      async (product) => () => product.run('case', text),
    );
  }
  for (const messages of [10, 10_000]) {
    await measure(`turn in a thread of ${messages.toLocaleString('en')} messages`, assistant, 200, async (product) => {
      // Both processes are warmed by the same 5,000 turns. The short case then takes each sample in a thread of its own.
      const threads = 10_000 / messages;
      for (let n = 0; n < 5000; n++) await product.run('case', `message ${n}`, `thread-${n % threads}`);
      let n = 0;
      return () => product.run('case', 'one more', `thread-${n++ % threads}`);
    });
  }
  await model.stop();
  printTable('Growth', rows);
}

/** What a function node costs, and what heavy work does to the chat turns beside it. */
export async function neighbours(postgres: Postgres): Promise<void> {
  const model = await startModel();
  const product = await startProduct({ DATABASE_URL: await postgres.create(), ...model.env });
  for (const [slug, file] of Object.entries({
    turn,
    empty: chain([]),
    add: code('return input + 1'),
    spin: code('for (;;);'),
  }))
    await product.publish(slug, file);
  const rows: Row[] = [];
  const row = (Case: string, times: number[]): number =>
    rows.push({ Case, 'p50 ms': median(times), 'p95 ms': percentile(times, 0.95) });
  const turns = async (): Promise<number[]> =>
    (await closedLoop(1, 4, () => product.run('turn', { user: 'ada', text: 'hello' }))).times;

  await turns();
  row('run with no nodes', await sample(1000, () => product.run('empty', 1)));
  row('run with a function node', await sample(1000, () => product.run('add', 1)));
  row('chat turn, alone', await turns());
  const spinning = assert.rejects(product.run('spin', 1));
  row('chat turn, beside a spinning function', await turns());
  await spinning;

  const form = new FormData();
  const sentence = (): string =>
    `${Array.from({ length: 12 }, () => Math.floor(Math.random() ** 3 * 50_000).toString(36)).join(' ')}.\n`;
  form.append('file', new Blob(Array.from({ length: 1_000_000 }, sentence)), 'large.txt');
  await product.call('POST', '/api/knowledge/large/documents', form);
  const during: number[] = [];
  for (let n = 0; n < 5 && (await product.call('GET', '/api/knowledge/large')).documents.pending > 0; n++)
    during.push(...(await turns()));
  row('chat turn, beside a 50 MB document being indexed', during);
  await Promise.all([product.stop(), model.stop()]);
  printTable('Neighbours', rows);
}
