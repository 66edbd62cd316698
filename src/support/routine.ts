import { rootCause } from './errors.ts';
import type { Log } from './log.ts';

export interface Routine {
  /** Runs the work now, or once more after the pass that is under way. */
  wake(): void;
  /** Resolves when the pass under way has ended. */
  stop(): Promise<void>;
}

/** Background work that runs at once, whenever woken and at least every `everyMs`, never twice at a time. */
export function startRoutine(options: { name: string; everyMs: number; log: Log; work(): Promise<unknown> }): Routine {
  let running: Promise<void> | undefined;
  let wanted = false;
  let stopped = false;
  let failing = false;

  async function loop(): Promise<void> {
    while (wanted && !stopped) {
      wanted = false;
      try {
        await options.work();
        failing = false;
      } catch (error) {
        // Said once for each outage, not once a second.
        const cause = rootCause(error);
        if (!failing && !stopped)
          options.log.warn({ routine: options.name, cause }, 'background work failed; retrying');
        failing = true;
      }
    }
    running = undefined;
  }

  function wake(): void {
    wanted = true;
    running ??= Promise.resolve().then(loop);
  }

  const timer = setInterval(wake, options.everyMs);
  wake();
  return {
    wake,
    async stop() {
      stopped = true;
      clearInterval(timer);
      await running;
    },
  };
}
