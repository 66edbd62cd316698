// Retrieval quality through the HTTP API: tsx bench/knowledge/quality.ts DATA_FOLDER [--hybrid]
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { type Server, startServer } from './server.ts';
import { type RetrievalSet, readSciFact, readXquads } from './sets.ts';

const gain = (rank: number): number => 1 / Math.log2(rank + 2);

/** A document ranks where its best chunk does. */
async function ndcgAt10(server: Server, { name, queries }: RetrievalSet, mode?: string): Promise<number> {
  let sum = 0;
  for (const { text, relevant } of queries) {
    const hits = await server.search(name, { query: text, topK: 50, mode });
    const ranked = [...new Set(hits.map((hit) => hit.document))].slice(0, 10);
    const found = ranked.reduce((total, document, rank) => total + (relevant.includes(document) ? gain(rank) : 0), 0);
    sum += found / relevant.slice(0, 10).reduce((total, _, rank) => total + gain(rank), 0);
  }
  return Number((sum / queries.length).toFixed(4));
}

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { hybrid: { type: 'boolean' }, cache: { type: 'string', default: join(tmpdir(), 'threadloom-minilm') } },
});
const [dataDir] = positionals;
if (!dataDir) throw new Error('Name the data folder. docs/knowledge.md describes it.');

const server = await startServer(
  values.hybrid ? await (await import('./minilm.ts')).loadMiniLm(values.cache) : undefined,
);
try {
  for (const set of [readSciFact(dataDir), ...readXquads(dataDir)]) {
    const { documents, chunks, search, languageInUse } = await server.fill(set.name, set.files);
    const scores: Record<string, number> = { [search]: await ndcgAt10(server, set) };
    for (const half of search === 'hybrid' ? ['keyword', 'vector'] : [])
      scores[half] = await ndcgAt10(server, set, half);
    console.log(JSON.stringify({ set: set.name, ...documents, chunks, language: languageInUse, 'nDCG@10': scores }));
  }
} finally {
  await server.stop();
}
