import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';

export interface RetrievalSet {
  name: string;
  files: { name: string; content: string }[];
  /** Each with the names of its relevant files. */
  queries: { text: string; relevant: string[] }[];
}

type Squad = { data: { paragraphs: { context: string; qas: { question: string }[] }[] }[] };

const lines = (path: string): string[] => readFileSync(path, 'utf8').trim().split(/\r?\n/);

export function readSciFact(dataDir: string): RetrievalSet {
  const records = (file: string): { _id: string; title?: string; text: string }[] =>
    lines(join(dataDir, 'scifact', file)).map((line) => JSON.parse(line));
  const judgements = lines(join(dataDir, 'scifact', 'qrels.tsv')).map((line) => line.split('\t'));
  const relevantTo = (id: string): string[] =>
    judgements.filter(([query, , score]) => query === id && Number(score) > 0).map(([, document]) => `${document}.txt`);
  return {
    name: 'scifact',
    files: records('corpus.jsonl').map(({ _id, title, text }) => ({
      name: `${_id}.txt`,
      content: `${title}\n\n${text}`,
    })),
    queries: records('queries.jsonl')
      .map(({ _id, text }) => ({ text, relevant: relevantTo(_id) }))
      .filter(({ relevant }) => relevant.length > 0),
  };
}

/** Every `xquad.<language>.json` in the folder. A paragraph is a document. */
export function readXquads(dataDir: string): RetrievalSet[] {
  const folder = join(dataDir, 'xquad');
  return readdirSync(folder)
    .filter((file) => file.endsWith('.json'))
    .map((file) => {
      const { data }: Squad = JSON.parse(readFileSync(join(folder, file), 'utf8'));
      const paragraphs = data.flatMap((article) => article.paragraphs);
      return {
        name: file.replace(/\.json$/, ''),
        files: paragraphs.map(({ context }, n) => ({ name: `${n}.txt`, content: context })),
        queries: paragraphs.flatMap(({ qas }, n) =>
          qas.map(({ question }) => ({ text: question, relevant: [`${n}.txt`] })),
        ),
      };
    });
}
