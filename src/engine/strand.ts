/** What a strand that cannot go on is waiting for. */
export interface Parked {
  waitIds: string[];
  wakeAt?: number;
}

/** One line of execution. It parks by calling this and then never resuming; a later claim walks it again. */
export type Strand = (parked: Parked) => void;

export function earliest(parked: Parked[]): number | undefined {
  const times = parked.flatMap(({ wakeAt }) => wakeAt ?? []);
  return times.length > 0 ? Math.min(...times) : undefined;
}

export interface LanesOptions<R> {
  count: number;
  concurrency: number;
  /** Each lane starts only when the one before has finished or parked. */
  inTurn?: boolean;
  task(index: number, lane: Strand): Promise<R>;
  /** The strand that forks. It parks when each lane has finished or parked, and at least one has parked. */
  parent: Strand;
  /** After a failure, the waits of parked lanes are no longer needed. */
  withdraw(waitIds: string[]): void;
}

/** Runs tasks in order on several strands. After a failure no new task starts, and those under way are waited for. */
export function runLanes<R>({ count, concurrency, inTurn, task, parent, withdraw }: LanesOptions<R>): Promise<R[]> {
  return new Promise((resolve, reject) => {
    const results: R[] = [];
    const parked: Parked[] = [];
    const lanes = Math.max(1, Math.min(concurrency, count));
    let busy = lanes;
    let next = 0;
    let failure: { index: number; error: unknown } | undefined;

    function rest(): void {
      if (--busy > 0) {
        if (inTurn) void work();
        return;
      }
      const waitIds = parked.flatMap((lane) => lane.waitIds);
      if (failure) {
        withdraw(waitIds);
        reject(failure.error);
      } else if (parked.length > 0) parent({ waitIds, wakeAt: earliest(parked) });
      else resolve(results);
    }

    const park: Strand = (reason) => {
      parked.push(reason);
      rest();
    };

    function fail(index: number, error: unknown): void {
      if (!failure || index < failure.index) failure = { index, error };
    }

    async function work(): Promise<void> {
      while (next < count && !failure) {
        const index = next++;
        try {
          results[index] = await task(index, park);
        } catch (error) {
          fail(index, error);
        }
      }
      rest();
    }

    for (let lane = 0; lane < (inTurn ? 1 : lanes); lane++) void work();
  });
}
