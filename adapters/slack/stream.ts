import { hash } from 'node:crypto';
import type { Outgoing, Sent } from '../../src/chat/adapter.ts';
import { type SlackClient, slackCode, toChatError } from './client.ts';

// `Sent.state` is set for every message that began as a native stream. It is `<length>:<digest>` of what an open
// stream holds, or one of these two.

/** Nothing more may be appended, but Slack may not know that yet. */
export const ENDED_STREAM = 'ended';
export const STOPPED_STREAM = 'stopped';

const NOT_STREAMING = 'message_not_in_streaming_state';

const stateOf = (streamed: string): string => `${streamed.length}:${hash('sha1', streamed, 'base64url')}`;

/** The last fence of an unfinished text is there only to close it, and more code will go before it. */
const streamable = (text: string): string => text.replace(/\n[ >]*`{3,}$/, '');

/** Streams and their edits cannot turn link previews off, so an address never goes into a message that began as one. */
export function hasAddress(text: string): boolean {
  return /https?:\/\/|www\./i.test(text);
}

/** Resolves to nothing where Slack will not stream, or not now: an ordinary message does as well. */
export async function startStream(client: SlackClient, message: Outgoing, text: string): Promise<Sent | undefined> {
  const { place, recipient } = message;
  const { thread } = place;
  if (!thread || !(recipient || place.isDirect) || hasAddress(text)) return undefined;
  const streamed = streamable(text);
  try {
    const { ts } = await client.callOptional((web) =>
      web.chat.startStream({
        channel: place.channel,
        thread_ts: thread,
        recipient_user_id: recipient?.id,
        recipient_team_id: recipient?.space ?? place.space,
        markdown_text: streamed,
      }),
    );
    return ts ? { id: ts, state: stateOf(streamed) } : undefined;
  } catch (cause) {
    const error = toChatError(cause);
    if (error.kind === 'transient') throw error;
    return undefined;
  }
}

/** Resolves to nothing where the text cannot be reached by appending: the message then goes on by edits. */
export async function appendToStream(
  client: SlackClient,
  channel: string,
  sent: Sent,
  text: string,
): Promise<Sent | undefined> {
  const streamed = streamable(text);
  const length = Number.parseInt(sent.state ?? '', 10);
  if (sent.state !== stateOf(streamed.slice(0, length))) return undefined;
  if (streamed.length === length) return sent;
  try {
    await client.web.chat.appendStream({ channel, ts: sent.id, markdown_text: streamed.slice(length) });
    return { id: sent.id, state: stateOf(streamed) };
  } catch (cause) {
    const error = toChatError(cause);
    if (error.kind === 'rate_limited') throw error;
    // It has expired. The one more unit is for the space after its last word.
    if (slackCode(error) === NOT_STREAMING) return { id: sent.id, state: STOPPED_STREAM, capacity: length + 1 };
    // Repeating an append whose outcome is unknown could show its text twice.
    return error.kind === 'transient' ? { id: sent.id, state: ENDED_STREAM } : undefined;
  }
}

export async function stopStream(client: SlackClient, channel: string, sent: Sent): Promise<void> {
  if (sent.state === STOPPED_STREAM) return;
  try {
    await client.callOptional((web) => web.chat.stopStream({ channel, ts: sent.id }));
  } catch (error) {
    // Mostly it has expired, or a reader has stopped it. If it is still open, the edit that follows says so.
    if (toChatError(error).kind !== 'refused') throw error;
  }
}
