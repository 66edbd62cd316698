import { type Statement, statement } from '../db/database.ts';
import type { Json } from '../support/json.ts';

export interface Answer {
  runId: string;
  workflow: string;
  stepKey: string;
  answer: Json;
}

/**
 * Journals people's answers and queues the runs that wait for them. A run that is still running other passes keeps
 * its status, and learns from `answers` at its next commit that it must not go to sleep.
 */
export function recordAnswers(answers: Answer[]): Statement {
  const rows = answers.map(({ runId, stepKey, answer }) => ({
    id: runId,
    entries: JSON.stringify([{ key: stepKey, answer }]),
  }));
  return statement`
    with given as (
      select * from json_to_recordset(${JSON.stringify(rows)}::text::json) as (id uuid, entries text)
    ), live as (
      update runs r set answers = answers + 1, wake_at = null,
        status = case when status = 'waiting' then 'queued' else status end
      from (select distinct id from given) g
      where r.id = g.id and r.finished_at is null
      returning r.id
    )
    insert into journal (run_id, entries) select id, entries::json from given join live using (id)`;
}
