import { Worker } from 'node:worker_threads';
import { LIMITS } from '../../limits.ts';
import { messageOf } from '../../support/errors.ts';
import { chunkBlocks } from '../chunk.ts';
import { invert } from '../keyword/invert.ts';
import { tokenizeAll } from '../keyword/tokenize.ts';
import type { SourceFile } from './formats.ts';
import { readBlocks } from './read-blocks.ts';

const tasks = {
  text: async (file: SourceFile) => (await readBlocks(file)).map((block) => block.text).join('\n\n'),
  chunks: async (file: SourceFile) => chunkBlocks(await readBlocks(file)),
  tokenize: tokenizeAll,
  invert,
};

export type Tasks = typeof tasks;
export type Answer = { value: unknown } | { error: string };

// V8's heap limit does not count buffers, and a busy parser hears no events. So a second thread ends this process
// when it grows too large or its parent is gone.
new Worker(
  `setInterval(() => {
    if (process.memoryUsage.rss() > ${LIMITS.knowledgeParseMemoryBytes} || process.ppid !== ${process.ppid}) {
      process.kill(process.pid, 'SIGKILL');
    }
  }, 100)`,
  { eval: true },
).unref();

// Ctrl+C and service managers signal the whole group. The parent decides when this process ends.
for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => {});

process.on('message', async ({ task, input }: { task: keyof Tasks; input: never }) => {
  try {
    process.send?.({ value: await tasks[task](input) } satisfies Answer);
  } catch (error) {
    process.send?.({ error: messageOf(error) } satisfies Answer);
  }
});
