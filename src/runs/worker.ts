import { setTimeout as sleep } from 'node:timers/promises';
import { GAP } from '../cluster/bus.ts';
import { type Presence, WORKER_GONE } from '../cluster/presence.ts';
import { type Database, isLostRace } from '../db/database.ts';
import { startRoutine } from '../support/routine.ts';
import { createCheckpoints } from './checkpoint.ts';
import { type Claimed, claim, findUnwoken, releaseOrphans } from './claim.ts';
import type { CommitHook } from './hooks.ts';
import { type Performance, type PerformOptions, perform } from './perform.ts';
import { RUN_CHANGED } from './run.ts';
import { JOBS_READY, type Job } from './wake-ups.ts';

export interface WorkerOptions extends Omit<PerformOptions, 'save'> {
  db: Database;
  presence: Presence;
  hooks: CommitHook[];
  /** Runs that this process executes at once. */
  concurrency: number;
}

export interface Worker {
  /** How many runs are executing here. */
  load(): number;
  /** Lets running runs finish for up to `drainMs`, then hands the rest back for another process to resume. */
  stop(drainMs: number): Promise<void>;
}

const SWEEP_MS = 1000;
/** The part of the slots that one workflow may fill, so that the others always find room. */
const WORKFLOW_SHARE = 0.75;

/** One loop for the whole process: fetch a batch of jobs when woken, claim their runs, and start them. */
export function startWorker(options: WorkerOptions): Worker {
  const { db, bus, log, presence, wakeUps, concurrency } = options;
  const performOptions = { ...options, save: createCheckpoints(options) };
  const active = new Map<string, Performance>();
  const perWorkflow = new Map<string, number>();
  const share = Math.ceil(concurrency * WORKFLOW_SHARE);
  let sweptAt = 0;
  let starved = false;

  function begin(run: Claimed): void {
    const count = (change: number): unknown =>
      perWorkflow.set(run.workflow, (perWorkflow.get(run.workflow) ?? 0) + change);
    active.get(run.id)?.abandon();
    const performance = perform(run, performOptions);
    active.set(run.id, performance);
    count(1);
    void performance.done.then(() => {
      if (active.get(run.id) === performance) active.delete(run.id);
      count(-1);
      if (starved) loop.wake();
    });
  }

  async function take(jobs: Job[]): Promise<void> {
    const runIds = [...new Set(jobs.map(({ data }) => data.runId))];
    try {
      const [claimed] = await db.batch([claim(runIds, presence.id), await wakeUps.removal(jobs)]);
      for (const run of claimed) begin(run);
    } catch (error) {
      if (!isLostRace(error)) throw error;
      await take(jobs);
    }
  }

  // Sweeping in this same loop means that it never sees a claim of this process half done.
  async function work(): Promise<void> {
    const sweeping = Date.now() - sweptAt >= SWEEP_MS * 0.9;
    if (sweeping) {
      sweptAt = Date.now();
      await db.batch([releaseOrphans(presence.id, [...active.keys()])]);
    }
    const loads = [...perWorkflow];
    const full = loads.filter(([, count]) => count >= share).map(([workflow]) => workflow);
    const busiest = Math.max(0, ...loads.map(([, count]) => count).filter((count) => count < share));
    const room = Math.min(concurrency - active.size, share - busiest);
    starved = room <= 0 || full.length > 0;
    if (room <= 0) return;

    const { jobs, more } = await wakeUps.fetch(room, full);
    if (jobs.length > 0) await take(jobs);
    if (more) loop.wake();
    else if (sweeping) await wakeUps.send((await db.batch([findUnwoken(full)]))[0]);
  }

  const loop = startRoutine({ name: 'runs', everyMs: SWEEP_MS, log, work });
  const sweepNow = (): void => {
    sweptAt = 0;
    loop.wake();
  };
  const listeners = [
    bus.on(JOBS_READY, loop.wake),
    bus.on(WORKER_GONE, sweepNow),
    bus.on(GAP, sweepNow),
    bus.on(RUN_CHANGED, ({ id, status }) => status === 'cancelled' && active.get(id)?.abandon()),
  ];

  return {
    load: () => active.size,
    async stop(drainMs) {
      await loop.stop();
      const drained = Promise.all([...active.values()].map(({ done }) => done));
      await Promise.race([drained, sleep(drainMs, null, { ref: false })]);
      for (const performance of active.values()) performance.abandon();
      for (const stopListening of listeners) stopListening();
      await db.batch([releaseOrphans(presence.id, [])]).catch(() => {});
    },
  };
}
