import type { Database } from '../db/database.ts';
import { LIMITS } from '../limits.ts';
import type { Models } from '../models/types.ts';
import { Refusal } from '../support/errors.ts';
import { type Base, findBase, transact } from './bases.ts';
import { chunksAt, matching, nearest, POOL, type Probe } from './candidates.ts';
import { hybridScore, keywordScore, vectorScore } from './fuse.ts';
import { scoreKeywords } from './keyword/bm25.ts';
import type { Hit, KnowledgeSearch, Reader, SearchRequest } from './types.ts';
import { completeTable } from './vectors/coverage.ts';
import { vectorLiteral } from './vectors/tables.ts';

function mayRead({ channels }: Base, reader: Reader): boolean {
  if (reader === 'admin' || channels === null) return true;
  if (reader.platform !== 'api') return channels.includes(`${reader.platform}:${reader.channel?.id}`);
  // A run that names a chat thread writes to that thread's history, from which later answers there may quote.
  return channels.includes('api') && !/^(slack|discord):/.test(reader.threadId ?? '');
}

export function createSearch({ db, models }: { db: Database; models: Models }): KnowledgeSearch {
  async function embedQuery(base: Base, text: string, signal?: AbortSignal): Promise<Probe | undefined> {
    const model = base.embedding_model;
    const table = model && (await transact(db, (tx) => completeTable(tx, base)));
    if (!model || !table) return undefined;
    const { vectors } = await models.embed({ model, texts: [text], signal });
    return { table, vector: vectorLiteral(vectors[0] ?? [], table, model) };
  }

  function rank(base: Base, { query, filter, mode, topK }: SearchRequest, probe?: Probe): Promise<Hit[]> {
    // One snapshot, so that a replacement or a merge is seen whole or not at all.
    return transact(
      db,
      async (tx) => {
        const matches = await matching(tx, base.id, filter);
        const keywords = mode === 'vector' ? undefined : await scoreKeywords(tx, base.id, query);
        const byWords = await chunksAt(tx, keywords?.best(probe ? POOL : topK, matches) ?? [], probe);
        const byMeaning = probe ? await nearest(tx, base.id, probe, matches) : [];
        const distinct = new Map([...byWords, ...byMeaning].map((found) => [`${found.segment} ${found.chunk}`, found]));
        const candidates = [...distinct.values()].map((found) => ({ ...found, keyword: keywords?.of(found) ?? 0 }));
        const scoreOf = !probe ? keywordScore : keywords ? hybridScore(candidates) : vectorScore;
        return candidates
          .map((found) => ({ text: found.text, score: scoreOf(found), document: found.document, page: found.page }))
          .sort((a, b) => b.score - a.score);
      },
      { snapshot: true },
    );
  }

  return {
    async search(name, request, reader, signal) {
      const base = await findBase(db, name);
      if (!mayRead(base, reader)) {
        throw new Refusal(
          'forbidden',
          `The knowledge base "${name}" is limited to other channels. Ask in one of those.`,
        );
      }
      // A long message is still a fair question, so it is searched by its beginning.
      const query = request.query.trim().slice(0, LIMITS.knowledgeQueryCharacters).toWellFormed();
      if (!query) return [];
      const probe = request.mode === 'keyword' ? undefined : await embedQuery(base, query, signal);
      if (request.mode === 'vector' && !probe) {
        throw new Refusal('conflict', `The knowledge base "${name}" has no vectors to search. Leave "mode" out.`);
      }
      const hits = await rank(base, { ...request, query }, probe).catch(async (error: unknown) => {
        // The model was changed, and its table dropped, while the query was being embedded.
        if (!probe || (await findBase(db, name)).generation === base.generation) throw error;
        return rank(base, { ...request, query, mode: 'keyword' });
      });
      return hits
        .map((hit) => ({ ...hit, score: Number(hit.score.toPrecision(4)) }))
        .filter((hit) => hit.score >= (request.minScore ?? 0))
        .slice(0, request.topK);
    },
  };
}
