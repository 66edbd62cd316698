import type { Outgoing, Sent } from '../../src/chat/adapter.ts';
import { type SlackClient, slackCode } from './client.ts';
import { history, isOwn, type StoredMessage } from './history.ts';
import { ENDED_STREAM } from './stream.ts';

/** How far Slack's clock may lag ours. A key is proof, so it is looked for further back than a likeness is. */
const KEY_MARGIN_MS = 5 * 60_000;
const LIKENESS_MARGIN_MS = 5000;

const EVENT_TYPE = 'threadloom_delivery';

export function metadataFor(key: string): { event_type: string; event_payload: { key: string } } {
  return { event_type: EVENT_TYPE, event_payload: { key } };
}

function keyOf({ metadata }: StoredMessage): string | undefined {
  return metadata?.event_type === EVENT_TYPE ? (metadata.event_payload as { key?: string }).key : undefined;
}

const lettersOf = (text: string): string => text.replace(/\P{L}/gu, '');

/** Uploads and unfinished streams cannot carry a key. */
function byLikeness(stored: StoredMessage, { content }: Outgoing): Sent | undefined {
  if (content.kind === 'file') {
    const file = stored.files?.find(({ title, size }) => title === content.name && size === content.bytes.length);
    return file?.id ? { id: file.id } : undefined;
  }
  if (content.kind !== 'text' || keyOf(stored) || stored.files) return undefined;
  const streamed = lettersOf(stored.text ?? '');
  const isStream = stored.streaming_state || (streamed && lettersOf(content.text).startsWith(streamed));
  return isStream && stored.ts ? { id: stored.ts, state: ENDED_STREAM } : undefined;
}

export async function findMessage(
  client: SlackClient,
  message: Outgoing,
  search: { since: number; known: string[]; byKeyOnly?: boolean },
): Promise<Sent | undefined> {
  const bot = await client.identity();
  const oldest = (Math.max(0, search.since - KEY_MARGIN_MS) / 1000).toFixed(6);
  let alike: Sent | undefined;
  try {
    for await (const stored of history(client, message.place, { oldest })) {
      if (!stored.ts || !isOwn(stored, bot) || search.known.includes(stored.ts)) continue;
      if (keyOf(stored) === message.key) return { id: stored.ts, state: stored.streaming_state && ENDED_STREAM };
      const isRecent = Number(stored.ts) * 1000 >= search.since - LIKENESS_MARGIN_MS;
      const candidate = isRecent && !search.byKeyOnly ? byLikeness(stored, message) : undefined;
      // A file is known by its own id, not by its message's.
      if (candidate && !search.known.includes(candidate.id)) alike = candidate;
    }
  } catch (error) {
    if (slackCode(error) !== 'thread_not_found') throw error;
  }
  return alike;
}
