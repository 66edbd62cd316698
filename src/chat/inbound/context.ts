import type { Approvals } from '../../approvals/approvals.ts';
import type { Bus } from '../../cluster/bus.ts';
import type { Database } from '../../db/database.ts';
import type { Runs } from '../../runs/runs.ts';
import type { Threads } from '../../runs/threads.ts';
import type { Log } from '../../support/log.ts';
import type { DeclaredInput } from '../../workflow/inputs.ts';
import type { ChatAdapter } from '../adapter.ts';
import type { RateLimit } from '../rate-limit.ts';
import type { Routing } from '../routing.ts';
import type { Working } from '../working.ts';

/** What handling one platform's events needs. */
export interface Inbound {
  adapter: ChatAdapter;
  db: Database;
  bus: Bus;
  log: Log;
  runs: Runs;
  threads: Threads;
  approvals: Approvals;
  routing: Routing;
  working: Working;
  rateLimit: RateLimit;
  /** The `start` inputs of a published workflow. It throws a `Refusal` where there is none. */
  inputsOf(workflow: string): Promise<DeclaredInput[]>;
}
