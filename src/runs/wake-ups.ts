import { type Bus, topic } from '../cluster/bus.ts';
import type { Queue } from '../cluster/queue.ts';
import { type Database, type Statement, statement } from '../db/database.ts';
import { createBatcher } from '../support/batcher.ts';

export const JOBS_READY = topic('jobs-ready');

const QUEUE = 'runs';
const FETCH_SIZES = [256, 32, 4, 1];

export interface Job {
  id: string;
  data: { runId: string };
}

type Queued = { id: string; workflow: string };

/** The run's row is the truth and its pg-boss job only a wake-up: one too many does nothing, and a lost one is sent again. */
export interface WakeUps {
  /** To commit together with the change that queues the runs. Call `announce` after the commit. */
  statement(runs: Queued[]): Promise<Statement>;
  announce(): void;
  send(runs: Queued[]): Promise<void>;
  /** Wakes the next run of a thread, after the commit in which the one before it stepped aside. */
  nextIn(threadId: string): void;
  /** Takes up to `room` jobs, none of them for the workflows in `except`. `more` says that others may be left. */
  fetch(room: number, except: string[]): Promise<{ jobs: Job[]; more: boolean }>;
  /** To commit together with the claim. */
  removal(jobs: Job[]): Promise<Statement>;
}

export async function openWakeUps({ db, queue, bus }: { db: Database; queue: Queue; bus: Bus }): Promise<WakeUps> {
  const { boss } = queue;
  await boss.createQueue(QUEUE, { retryLimit: 0, expireInSeconds: 60, deleteAfterSeconds: 60 });

  const wakeUps: WakeUps = {
    statement(runs) {
      const jobs = runs.map(({ id, workflow }) => ({ data: { runId: id }, group: { id: workflow } }));
      return queue.statementOf((options) => boss.insert(QUEUE, jobs, options));
    },
    announce: () => bus.publish(JOBS_READY, null),
    async send(runs) {
      if (runs.length === 0) return;
      await db.batch([await wakeUps.statement(runs)]);
      wakeUps.announce();
    },
    nextIn: (threadId) => void wakeNext(threadId).catch(() => {}),
    async fetch(room, except) {
      // pg-boss writes the size into the SQL, and each size is one more prepared statement.
      const batchSize = FETCH_SIZES.find((size) => size <= room) ?? 1;
      const jobs = await boss.fetch<Job['data']>(QUEUE, { batchSize, ignoreGroups: except, db: queue.hot });
      return { jobs, more: jobs.length === batchSize };
    },
    removal: (jobs) =>
      queue.statementOf((options) =>
        boss.deleteJob(
          QUEUE,
          jobs.map(({ id }) => id),
          options,
        ),
      ),
  };

  // Looking only after the commit closes the race with a new message: either it is seen here, or its own job finds the thread free.
  const wakeNext = createBatcher<string, void>({
    async write(threadIds) {
      const [heads] = await db.batch([
        statement<Queued>`
          select head.id, head.workflow
          from unnest(${threadIds}::text[]) as thread (id),
            lateral (select id, workflow, wake_at from runs where thread_id = thread.id and status = 'queued' order by seq limit 1) head
          where head.wake_at is null`,
      ]);
      await wakeUps.send(heads);
      return [];
    },
  });
  return wakeUps;
}
