import { setTimeout as sleep } from 'node:timers/promises';
import type { ChatAdapter } from '../adapter.ts';
import { isChatError } from './courier.ts';
import type { OutboxStore, Settlement } from './store.ts';

const PAUSES_MS = [0, 500, 1000, 2000, 4000, 8000, 15_000, 30_000, 60_000, 120_000];

/**
 * A process that was frozen or cut off in mid-request may have posted beside the peer that took over. Once the peer
 * has finished, this removes the messages that it did not adopt. It never rejects.
 */
export async function removeDuplicates(
  { claim, progress }: Settlement,
  { store, adapters }: { store: OutboxStore; adapters: ReadonlyMap<string, ChatAdapter> },
): Promise<void> {
  const own = new Set(progress.parts);
  const sender = adapters.get(claim.platform)?.sender;
  for (const pause of PAUSES_MS) {
    if (own.size === 0) return;
    await sleep(pause, undefined, { ref: false });
    const kept = await store.finalMessages(claim).catch(() => undefined);
    if (!kept) continue;
    for (const part of own) {
      try {
        if (!kept.includes(part.id)) await sender?.remove(claim.target.place, part);
      } catch (error) {
        if (isChatError(error, 'transient', 'rate_limited')) continue;
      }
      own.delete(part);
    }
  }
}
