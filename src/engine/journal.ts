import type { Commit, Ending, JournalEntry, RunSink, StepRecord, Usage } from './types.ts';

/** A promise that never settles: how code stops for good without an exception that a `catch` could swallow. */
export function forever(): Promise<never> {
  return new Promise(() => {});
}

export const noUsage = (): Usage => ({ inputTokens: 0, outputTokens: 0, totalTokens: 0 });

export function addUsage(a: Usage = noUsage(), b: Usage = noUsage()): Usage {
  return {
    inputTokens: a.inputTokens + b.inputTokens,
    outputTokens: a.outputTokens + b.outputTokens,
    totalTokens: a.totalTokens + b.totalTokens,
  };
}

/** Each step's latest state, in the order in which the steps began. */
export function foldEntries(entries: JournalEntry[]): Map<string, StepRecord> {
  const records = new Map<string, StepRecord>();
  for (const entry of entries) records.set(entry.key, { ...records.get(entry.key), ...entry } as StepRecord);
  return records;
}

/** How long a change may go uncommitted when no effect needs it, so that a slow run can be watched. */
const IDLE_COMMIT_MS = 100;

type Outgoing = Pick<Commit, 'posts' | 'dialogue' | 'waits' | 'withdrawn'>;
const nothingOutgoing = (): Outgoing => ({ posts: [], dialogue: [], waits: [], withdrawn: [] });

/** One run's steps in memory, and whatever has not been committed yet. */
export class Journal {
  readonly records: Map<string, StepRecord>;
  readonly completedNodes: StepRecord[];
  readonly unchecked: Set<StepRecord>;
  usage = noUsage();
  /** Goes out with the next commit. */
  outgoing = nothingOutgoing();
  /** Something uncommitted could not be worked out again after a crash, or is owed to somebody. */
  owes = false;
  /** Something uncommitted was read, such as the clock: after a crash it is read again for free, but may differ. */
  hasReadings = false;
  uncommittedBytes = 0;

  private changed = new Set<StepRecord>();
  private timer: NodeJS.Timeout | undefined;
  private latest: Promise<void> | undefined;
  private next: Promise<void> | undefined;
  private ending: Ending | undefined;
  private closed = false;

  constructor(
    entries: JournalEntry[],
    private readonly sink: RunSink,
    private readonly onLost: () => void,
  ) {
    this.records = foldEntries(entries);
    this.completedNodes = [...this.records.values()].filter(
      ({ kind, status }) => kind === 'node' && status === 'completed',
    );
    this.unchecked = new Set(this.completedNodes.filter(({ unchecked }) => unchecked));
    for (const { usage } of this.records.values()) if (usage) this.usage = addUsage(this.usage, usage);
  }

  touch(record: StepRecord): void {
    if (this.closed) return;
    this.changed.add(record);
    this.timer ??= setTimeout(() => void this.commit(), IDLE_COMMIT_MS);
  }

  /** Resolves once everything that an outside effect may depend on is stored. */
  settled(): Promise<void> | undefined {
    return this.owes ? this.commit() : this.latest;
  }

  /** Commits run one at a time, and callers who arrive during one share the next. Never resolves once the run is lost. */
  commit(ending?: Ending): Promise<void> {
    this.ending ??= ending;
    if (this.next) return this.next;
    const writing = this.latest ? this.latest.then(() => this.write()) : this.write();
    if (this.latest) this.next = writing;
    this.latest = writing;
    return writing.then(() => {
      if (this.latest === writing) this.latest = undefined;
    });
  }

  close(): void {
    this.closed = true;
    clearTimeout(this.timer);
  }

  private async write(): Promise<void> {
    if (this.closed) return forever();
    const commit: Commit = { steps: [...this.changed], ...this.outgoing, usage: this.usage, ending: this.ending };
    clearTimeout(this.timer);
    this.timer = undefined;
    this.next = undefined;
    this.changed = new Set();
    this.outgoing = nothingOutgoing();
    this.owes = false;
    this.hasReadings = false;
    this.uncommittedBytes = 0;
    this.closed = this.ending !== undefined;
    if (await this.sink.commit(commit)) return;
    this.onLost();
    return forever();
  }
}
