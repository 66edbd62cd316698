import { setTimeout as sleep } from 'node:timers/promises';
import type { ChatAdapter } from '../adapter.ts';
import { isChatError } from './courier.ts';
import { OVERWRITTEN } from './delivery.ts';
import type { OutboxStore, Settlement } from './store.ts';

const PAUSES_MS = [0, 500, 1000, 2000, 4000, 8000, 15_000, 30_000, 60_000, 120_000];

interface MendOptions {
  store: OutboxStore;
  adapters: ReadonlyMap<string, ChatAdapter>;
  wake(lane: string): void;
}

/**
 * A process that was frozen or cut off in mid-request may have posted beside the peer that took over, or edited after
 * it. Once the peer has finished, this removes what it did not adopt and has its edits made again. It never rejects.
 */
export async function mendAfterTakeover({ claim, progress }: Settlement, options: MendOptions): Promise<void> {
  const { store, adapters, wake } = options;

  async function mend(): Promise<boolean> {
    const final = await store.finalProgress(claim);
    if (!final) return false;
    for (const part of progress.parts.filter(({ id }) => !final.parts.some((kept) => kept.id === id))) {
      await adapters
        .get(claim.platform)
        ?.sender.remove(claim.target.place, part)
        .catch((error) => {
          if (isChatError(error, 'transient', 'rate_limited')) throw error;
        });
    }
    await store.reopen(claim, { ...final, parts: final.parts.map((part) => ({ ...part, digest: OVERWRITTEN })) });
    wake(claim.lane);
    return true;
  }

  for (const pause of PAUSES_MS) {
    await sleep(pause, undefined, { ref: false });
    if (await mend().catch(() => false)) return;
  }
}
