import { type Statement, statement } from '../db/database.ts';
import type { JournalEntry } from '../engine/types.ts';
import type { RunRow } from './run.ts';

type Columns = 'id' | 'workflow' | 'version' | 'definition' | 'threadId' | 'input' | 'chat' | 'origin' | 'stream';

export interface Claimed extends Pick<RunRow, Columns | 'rootId' | 'epoch' | 'answers' | 'crashes'> {
  journal: JournalEntry[][] | null;
}

/** Run `r` is due, nothing runs in its thread, and nothing that arrived before it is still in line. */
const MAY_START = `
  r.status = 'queued' and (r.wake_at is null or r.wake_at <= now())
  and (r.thread_id is null or (
    not exists (select from runs where thread_id = r.thread_id and status = 'running')
    and r.seq = (select min(seq) from runs where thread_id = r.thread_id and status = 'queued')))`;

/**
 * Takes those of the runs that may start. `answers` and the journal come from one snapshot, so an answer that lands
 * meanwhile is noticed at the next commit. Two processes that race for one thread are parted by a unique index.
 */
export function claim(runIds: string[], owner: number): Statement<Claimed> {
  return {
    text: `
      with ready as materialized (
        select r.id, r.epoch, r.answers
        from unnest($1::uuid[]) as woken (id), lateral (select * from runs where id = woken.id offset 0) r
        where ${MAY_START})
      update runs r set status = 'running', epoch = r.epoch + 1, owner = $2, commits = 0, wake_at = null
      from ready where r.id = ready.id and r.epoch = ready.epoch
      returning r.id, workflow, version, definition, thread_id as "threadId", input, chat, origin, stream,
        root_id as "rootId", r.epoch, ready.answers, crashes,
        (select json_agg(entries order by id) from journal where run_id = r.id) as journal`,
    values: [runIds, owner],
  };
}

/** Runs that could start although the queue is empty: their back-off is over, or their job was lost. */
export function findUnwoken(except: string[]): Statement<{ id: string; workflow: string }> {
  return {
    text: `select r.id, r.workflow from runs r where r.workflow <> all($1::text[]) and ${MAY_START} limit 1000`,
    values: [except],
  };
}

/** Queues again the runs of dead workers, and those of this one that it is not in fact running. */
export function releaseOrphans(owner: number, running: string[]): Statement {
  return statement`
    update runs set status = 'queued', epoch = epoch + 1, owner = null, crashes = crashes + (owner <> ${owner})::int
    where status = 'running' and case
      when owner = ${owner} then id not in (select unnest(${running}::uuid[]))
      else not exists (select from workers where workers.id = owner)
    end`;
}
