import { createStore, type StoreApi } from 'zustand';
import type { Workflow } from '../graph/workflow.ts';
import { merge, same } from './merge.ts';
import type { EditorStore } from './store.ts';

const PAUSE_MS = 600;
const RETRY_MS = 3000;

export type Copy = {
  workflow: Workflow;
  baseVersion: number /** 0 while the server has no working copy. */;
  revision: number;
};

/** The working copy on the server. */
export interface Remote {
  load(): Promise<Copy>;
  /** Gives the new revision, or nothing where someone else saved first. */
  save(copy: Copy): Promise<number | undefined>;
}

/** Edits that the server has not confirmed, kept where they outlive the tab. */
export interface Backup {
  keep(unsaved: { base: Workflow; workflow: Workflow }): void;
  clear(): void;
}

export type SaveState =
  | { phase: 'saved' | 'saving' }
  | { phase: 'failed'; reason: string }
  | { phase: 'conflict'; paths: string[][]; choose(side: 'mine' | 'theirs'): void };

export interface Autosave {
  state: StoreApi<SaveState>;
  /** Resolves once the server's working copy is what the editor shows, and rejects where it cannot. */
  flush(): Promise<void>;
  /** Takes in what other tabs have saved. */
  pull(): Promise<void>;
  /** Begins to watch the editor, and gives the function that stops it. */
  start(): () => void;
}

export function createAutosave({
  store,
  remote,
  backup,
  saved,
}: {
  store: EditorStore;
  remote: Remote;
  backup: Backup;
  saved: Copy;
}): Autosave {
  const state = createStore<SaveState>(() => ({ phase: 'saved' }));
  const show = (next: SaveState): void => state.setState(next, true);
  const current = (): Workflow => store.getState().workflow;
  let base = saved;
  let timer: ReturnType<typeof setTimeout> | undefined;
  let watching = false;
  let queue = Promise.resolve();
  /** One exchange at a time, so that each starts from the revision that the last one left. */
  const inTurn = (task: () => Promise<void>): Promise<void> => {
    queue = queue.catch(() => undefined).then(task);
    return queue;
  };

  async function takeIn(theirs: Copy): Promise<void> {
    const { conflicts } = merge(base.workflow, current(), theirs.workflow);
    const side =
      conflicts.length === 0
        ? 'mine'
        : await new Promise((choose) => show({ phase: 'conflict', paths: conflicts, choose }));
    const sides = side === 'mine' ? ([current(), theirs.workflow] as const) : ([theirs.workflow, current()] as const);
    const { workflow } = merge(base.workflow, ...sides);
    base = theirs;
    store.setState(({ baseVersion }) => ({ baseVersion: Math.max(baseVersion, theirs.baseVersion) }));
    if (!same(workflow, current())) store.getState().adopt(workflow);
  }

  const isUnsaved = (): boolean => !same(current(), base.workflow) || store.getState().baseVersion !== base.baseVersion;

  async function push(evenUnchanged = false): Promise<void> {
    try {
      for (let owed = evenUnchanged; owed || isUnsaved(); ) {
        const { workflow, baseVersion } = store.getState();
        show({ phase: 'saving' });
        backup.keep({ base: base.workflow, workflow });
        const revision = await remote.save({ workflow, baseVersion, revision: base.revision });
        if (revision === undefined) await takeIn(await remote.load());
        else base = { workflow, baseVersion, revision };
        owed &&= revision === undefined;
      }
      backup.clear();
      show({ phase: 'saved' });
    } catch (error) {
      show({ phase: 'failed', reason: (error as Error).message });
      if (watching) later(RETRY_MS);
      throw error;
    }
  }

  function later(ms: number): void {
    clearTimeout(timer);
    timer = setTimeout(() => inTurn(() => push()).catch(() => undefined), ms);
  }

  const keepUnsaved = (): void => {
    if (!same(current(), base.workflow)) backup.keep({ base: base.workflow, workflow: current() });
  };

  return {
    state,
    flush: () => inTurn(() => push(true)),
    pull: () =>
      inTurn(async () => {
        const theirs = await remote.load();
        if (theirs.revision === base.revision && theirs.baseVersion === base.baseVersion) return;
        await takeIn(theirs);
        await push();
      }),
    start() {
      watching = true;
      const unsubscribe = store.subscribe(({ workflow, baseVersion }, before) => {
        if (workflow === before.workflow && baseVersion === before.baseVersion) return;
        if (state.getState().phase === 'saved') show({ phase: 'saving' });
        later(PAUSE_MS);
      });
      addEventListener('pagehide', keepUnsaved);
      later(0);
      return () => {
        watching = false;
        unsubscribe();
        removeEventListener('pagehide', keepUnsaved);
        keepUnsaved();
        later(0);
      };
    },
  };
}
