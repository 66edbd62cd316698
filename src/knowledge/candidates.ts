import { type Queryable, statement } from '../db/database.ts';
import { LIMITS } from '../limits.ts';
import type { Place, Span } from './keyword/bm25.ts';
import { labelsOf } from './labels.ts';
import type { Metadata } from './types.ts';
import type { VectorTable } from './vectors/tables.ts';

export type Candidate = Place & { document: string; page: number | null; text: string; similarity: number };
export type Probe = { table: VectorTable; vector: string };
export type Match = Span & { id: number };

/** How many chunks each half puts forward. It does not depend on `topK`, so a larger `topK` only adds to the list. */
export const POOL = LIMITS.knowledgeTopK;
/** A filter that leaves no more chunks than this is served by comparing them all. */
const EXACT_UP_TO = 5000;

const COLUMNS = 'd.segment_id as segment, d.first_chunk + c.position as chunk, d.name as document, c.page, c.text';

/** The searchable documents that match a filter, or undefined where it is empty. */
export async function matching(db: Queryable, baseId: number, filter: Metadata = {}): Promise<Match[] | undefined> {
  const wanted = labelsOf(filter);
  if (wanted.length === 0) return undefined;
  return db.query<Match>({
    text: `
      select id, segment_id as segment, first_chunk as chunk, chunks from knowledge_documents
      where base_id = $1 and status = 'ready' ${wanted.map((_, at) => `and labels && $${at + 2}::text[]`).join(' ')}
      order by segment_id, first_chunk`,
    values: [baseId, ...wanted],
  });
}

export function chunksAt(db: Queryable, places: Place[], probe?: Probe): Promise<Candidate[]> {
  const similarity = probe
    ? `(select -(embedding <#> $3::text::halfvec) from ${probe.table.name} where hash = c.hash)`
    : '0';
  return db.query<Candidate>({
    text: `
      select ${COLUMNS}, coalesce(${similarity}, 0) as similarity
      from unnest($1::bigint[], $2::int[]) with ordinality as place(segment, chunk, n),
        lateral (
          select * from knowledge_documents where segment_id = place.segment and first_chunk <= place.chunk
          order by first_chunk desc limit 1) as d,
        lateral (
          select * from knowledge_chunks where document_id = d.id and position = place.chunk - d.first_chunk limit 1) as c
      order by place.n`,
    values: [
      places.map((place) => place.segment),
      places.map((place) => place.chunk),
      ...(probe ? [probe.vector] : []),
    ],
  });
}

/** The chunks nearest to the query, among those of `matches` where given. */
export async function nearest(db: Queryable, baseId: number, probe: Probe, matches?: Match[]): Promise<Candidate[]> {
  const distance = 'v.embedding <#> (select $1::text::halfvec)';
  const ids = matches?.map((match) => match.id) ?? null;
  const chunks = matches?.reduce((sum, match) => sum + match.chunks, 0) ?? Number.POSITIVE_INFINITY;
  const vectors = probe.table.name;
  const find = (closest: string, values: unknown[]): Promise<Candidate[]> =>
    db.query<Candidate>({
      text: `
        select ${COLUMNS}, -near.distance as similarity
        from (${closest} limit ${POOL}) as near
          join knowledge_chunks c using (document_id, position) join knowledge_documents d on d.id = c.document_id
        order by near.distance, d.id, c.position`,
      values: [probe.vector, ...values],
    });
  const exactly = (): Promise<Candidate[]> =>
    find(
      `select c.document_id, c.position, (select ${distance} from ${vectors} v where v.hash = c.hash) as distance
       from knowledge_chunks c where c.document_id = any($2::bigint[]) order by distance, 1, 2`,
      [ids],
    );
  if (chunks <= EXACT_UP_TO) return exactly();

  // The scan goes on past vectors of documents that are pending, retired or filtered out.
  await db.query(statement`
    select set_config('hnsw.ef_search', ${String(POOL)}, true), set_config('hnsw.iterative_scan', 'relaxed_order', true)`);
  const found = await find(
    `select c.document_id, c.position, v.distance
     from (select hash, ${distance} as distance from ${vectors} v order by distance offset 0) as v, lateral (
       select document_id, position from knowledge_chunks c
       where hash = v.hash and base_id = $2 and ($3::bigint[] is null or document_id + 0 = any($3::bigint[]))
         and (select status from knowledge_documents where id = c.document_id) = 'ready'
       offset 0) as c
     order by v.distance`,
    [baseId, ids],
  );
  return ids && found.length < POOL ? exactly() : found;
}
