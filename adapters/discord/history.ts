import { type APIMessage, Routes, SnowflakeUtil } from 'discord.js';
import type { Api } from './api.ts';

export const PAGE_SIZE = 100;

/** The id below those of all messages written at or after this time (epoch milliseconds). */
export function idBefore(time: number): string {
  const id = ((BigInt(Math.floor(time)) - SnowflakeUtil.epoch) << 22n) - 1n;
  return id > 0n ? String(id) : '0';
}

/** The next page of a channel's messages after the id `after`, oldest first. A short page is the last. */
export async function pageAfter(api: Api, channel: string, after: string): Promise<APIMessage[]> {
  const query = new URLSearchParams({ after, limit: String(PAGE_SIZE) });
  const page = await api.call<APIMessage[]>('get', Routes.channelMessages(channel), { query });
  return page.sort((a, b) => Number(BigInt(a.id) - BigInt(b.id)));
}
