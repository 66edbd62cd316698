// Ingestion and search speed: tsx bench/knowledge/scale.ts DATA_FOLDER [--chunks 100000] [--vectors]
import { createHash } from 'node:crypto';
import { parseArgs } from 'node:util';
import { type File, startServer } from './server.ts';
import { readSciFact } from './sets.ts';

const DIMENSIONS = 384;
const CHUNKS_PER_FILE = 10;
const COMMON = [
  'cells patients study results expression protein associated increased',
  'cell activity using role function',
  'the of and in to a with that is for',
];

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { chunks: { type: 'string', default: '100000' }, vectors: { type: 'boolean' } },
});
const [dataDir] = positionals;
if (!dataDir) throw new Error('Name the data folder. docs/knowledge.md describes it.');
const scifact = readSciFact(dataDir);

/** Each chunk is the first half of one abstract and the second half of another, under a heading of its own. */
function makeFiles(chunks: number): File[] {
  const texts = scifact.files.map(({ content }) => content.replace(/[\s<#*_`]+/g, ' ').slice(0, 1900));
  const section = (n: number): string => {
    const first = texts[n % texts.length] ?? '';
    const second = texts[(n * 31 + Math.floor(n / texts.length)) % texts.length] ?? '';
    return `# Section ${n}\n\n${first.slice(0, first.length / 2)} ${second.slice(second.length / 2)}`;
  };
  return Array.from({ length: chunks / CHUNKS_PER_FILE }, (_, file) => ({
    name: `${file}.md`,
    content: Array.from({ length: CHUNKS_PER_FILE }, (_, n) => section(file * CHUNKS_PER_FILE + n)).join('\n\n'),
  }));
}

/** Stands in for a model at almost no cost: each longer word adds to four dimensions, so like texts lie close. */
const wordHashes = new Map<string, Int16Array>();
function hashedVector(text: string): Float32Array {
  const vector = new Float32Array(DIMENSIONS);
  for (const word of text.toLowerCase().match(/\w{4,}/g) ?? []) {
    const hashes =
      wordHashes.get(word) ?? new Int16Array(Uint8Array.from(createHash('md5').update(word).digest()).buffer, 0, 4);
    wordHashes.set(word, hashes);
    for (const hash of hashes) vector[Math.abs(hash) % DIMENSIONS] += Math.sign(hash);
  }
  return vector;
}

const server = await startServer(values.vectors ? hashedVector : undefined);

async function timeSearches(queries: string[]): Promise<{ p50: number; p95: number }> {
  const times: number[] = [];
  for (const query of queries) {
    const began = performance.now();
    const hits = await server.search('scale', { query, topK: 10 });
    times.push(performance.now() - began);
    if (hits.length < 10) throw new Error(`Only ${hits.length} hits for: ${query}`);
  }
  times.sort((a, b) => a - b);
  const at = (share: number): number => Number(times[Math.floor(times.length * share)]?.toFixed(1));
  return { p50: at(0.5), p95: at(0.95) };
}

try {
  const files = makeFiles(Number(values.chunks));
  const began = performance.now();
  const { chunks, search } = await server.fill('scale', files);
  const seconds = (performance.now() - began) / 1000;
  console.log(
    JSON.stringify({ chunks, search, seconds: Math.round(seconds), chunksPerSecond: Math.round(chunks / seconds) }),
  );
  const claims = await timeSearches(scifact.queries.map(({ text }) => text));
  const commonWords = await timeSearches(COMMON.flatMap((query) => Array<string>(40).fill(query)));
  console.log(JSON.stringify({ milliseconds: { claims, commonWords } }));
} finally {
  await server.stop();
}
