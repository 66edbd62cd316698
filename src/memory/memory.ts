import { type Database, statement } from '../db/database.ts';
import type { DialogueMessage } from '../engine/types.ts';
import { LIMITS } from '../limits.ts';

/** What one commit added to a thread. Tool calls and their results always share a row. */
export type DialogueRow = { id: number; runId: string; messages: DialogueMessage[] };
export type Summary = { throughId: number; text: string };

/** The newest summary and the rows after it, oldest first. */
export type History = { summary: Summary | undefined; rows: DialogueRow[] };

export interface Memory {
  /** Reads a bounded number of rows and bytes, newest first, however long the thread is. */
  read(threadId: string, upToId?: number): Promise<History>;
  saveSummary(threadId: string, summary: Summary): Promise<void>;
}

export function createMemory({ db }: { db: Database }): Memory {
  return {
    async read(threadId, upToId = Number.MAX_SAFE_INTEGER) {
      const [[summary], rows] = await db.batch([
        statement<Summary>`
          select through_id as "throughId", text from summaries
          where thread_id = ${threadId} and through_id <= ${upToId}::bigint
          order by through_id desc limit 1`,
        statement<DialogueRow>`
          select id, run_id as "runId", messages from (
            select id, run_id, messages, sum(octet_length(messages::text))
              over (order by id desc rows between unbounded preceding and 1 preceding) as newer_bytes
            from dialogue
            where thread_id = ${threadId} and id <= ${upToId}::bigint and id > (
              select coalesce(max(through_id), 0) from summaries
              where thread_id = ${threadId} and through_id <= ${upToId}::bigint)
            order by id desc limit ${2 * LIMITS.historyRows}::int
          ) newest
          where coalesce(newer_bytes, 0) < ${2 * LIMITS.valueBytes}::int
          order by id`,
      ]);
      return { summary, rows };
    },

    async saveSummary(threadId, { throughId, text }) {
      // Selecting the row makes this do nothing where the thread was erased meanwhile.
      await db.query(statement`
        insert into summaries (thread_id, through_id, text)
        select thread_id, id, ${JSON.stringify(text)}::text::json from dialogue
        where thread_id = ${threadId} and id = ${throughId}::bigint
        on conflict do nothing`);
    },
  };
}
