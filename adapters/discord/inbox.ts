import { setMaxListeners } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { ChatError } from '../../src/chat/adapter.ts';
import { rootCause } from '../../src/support/errors.ts';
import type { Log } from '../../src/support/log.ts';
import type { Api } from './api.ts';
import { PAGE_SIZE, pageAfter } from './history.ts';
import type { RawMessage } from './incoming.ts';

/** A channel or thread that may hold messages, after the id `after`, that no session received. */
export type Gap = { channel: string; parent?: string; after: string };

/** Few enough to leave part of Discord's 50 requests a second to replies. */
const CHANNELS_AT_ONCE = 3;
/** So that a message which can never be stored does not silence its channel for good. */
const GIVE_UP_AFTER_MS = 30_000;
/** After this, about 6 s, new messages are answered ahead of the missed ones rather than not at all. */
const STALLED_AFTER_FAILURES = 7;

interface InboxOptions {
  api: Api;
  log: Log;
  signal: AbortSignal;
  store(message: RawMessage): Promise<void>;
  /** For a thread, the channel that it is in. */
  parentOf(channel: string): string | undefined;
}

export interface Inbox {
  receive(message: RawMessage): void;
  /** Reads the history in each gap. Messages received from now on wait, each for its own channel's gap only. */
  catchUp(findGaps: () => Promise<Gap[]>): void;
  /** Waits for the messages in hand, and tells whether all that was received or missed before the call is stored. */
  drained(): Promise<boolean>;
}

/** Discord neither waits for an acknowledgement nor sends anything twice, so order and retries are kept here. */
export function createInbox({ api, log, signal, store, parentOf }: InboxOptions): Inbox {
  const lanes = new Map<string, Promise<void>>();
  const gaps = new Map<string, Gap>();
  const filling = new Map<string, Promise<void>>();
  let planned = Promise.resolve();
  // In an outage every channel sleeps on it.
  setMaxListeners(0, signal);

  async function persist<T>(about: object, task: () => Promise<T>): Promise<T | undefined> {
    const started = Date.now();
    for (let pause = 100; !signal.aborted; pause = Math.min(pause * 2, 5000)) {
      try {
        return await task();
      } catch (error) {
        const kind = error instanceof ChatError ? error.kind : undefined;
        const canPass = kind
          ? kind === 'transient' || kind === 'rate_limited'
          : Date.now() - started < GIVE_UP_AFTER_MS;
        if (signal.aborted) break;
        log.warn(
          { ...about, cause: rootCause(error) },
          `Taking in Discord messages failed; ${canPass ? 'trying again' : 'skipped'}`,
        );
        if (!canPass) break;
        const asked = error instanceof ChatError ? error.retryAfterMs : undefined;
        await sleep(asked ?? pause, undefined, { signal }).catch(() => {});
      }
    }
    return undefined;
  }

  function extend(lane: string, tail: Promise<void>): Promise<void> {
    lanes.set(lane, tail);
    return tail.then(() => {
      if (lanes.get(lane) === tail) lanes.delete(lane);
    });
  }

  const enqueue = (lane: string, task: () => Promise<void>): Promise<void> =>
    extend(lane, lanes.get(lane)?.then(task) ?? task());

  const pass = (message: RawMessage): Promise<void> =>
    persist({ channel: message.channel_id, message: message.id }, () => store(message));

  async function readBack({ channel, after: first }: Gap, onStalled: () => void): Promise<void> {
    for (let after: string | undefined = first; after; ) {
      const from: string = after;
      let failures = 0;
      const read = (): Promise<RawMessage[]> =>
        pageAfter(api, channel, from).catch((error: ChatError) => {
          if (error.kind === 'transient' && ++failures === STALLED_AFTER_FAILURES) onStalled();
          throw error;
        });
      const page = (await persist({ channel }, read)) ?? [];
      for (const message of page) await pass(message);
      after = page[PAGE_SIZE - 1]?.id;
    }
  }

  async function fill(channel: string): Promise<void> {
    const gap = gaps.get(channel);
    if (!gap) return;
    gaps.delete(channel);
    // The message that a thread is on comes before those in the thread.
    if (gap.parent) void fill(gap.parent);
    const parentFilled = gap.parent && lanes.get(gap.parent);
    let reading: Promise<void> | undefined;
    const filled = enqueue(channel, async () => {
      await parentFilled;
      await new Promise<void>((letLiveOnesPass) => {
        reading = extend(`history:${channel}:${gap.after}`, readBack(gap, letLiveOnesPass)).then(letLiveOnesPass);
      });
    });
    filling.set(channel, filled);
    await filled;
    if (filling.get(channel) === filled) filling.delete(channel);
    await reading;
  }

  return {
    receive(message) {
      void planned.then(() => {
        void fill(message.channel_id);
        // A thread that is newer than the session has no gap, but the message that it is on may lie in its parent's.
        const parent = parentOf(message.channel_id) ?? '';
        void fill(parent);
        const parentFilled = filling.get(parent);
        const stored = enqueue(message.channel_id, async () => {
          await parentFilled;
          await pass(message);
        });
        // A thread opened on this message will have its id.
        if (!lanes.has(message.id)) void extend(message.id, stored);
      });
    },

    catchUp(findGaps) {
      planned = planned.then(async () => {
        for (const gap of (await persist({}, findGaps)) ?? []) if (!gaps.has(gap.channel)) gaps.set(gap.channel, gap);
        const waiting = gaps.keys();
        const work = async (): Promise<void> => {
          for (const channel of waiting) await fill(channel);
        };
        for (let n = 0; n < CHANNELS_AT_ONCE; n++) void work();
      });
    },

    async drained() {
      await planned;
      const isCatchingUp = gaps.size > 0;
      await Promise.all(lanes.values());
      return !isCatchingUp && !signal.aborted;
    },
  };
}
