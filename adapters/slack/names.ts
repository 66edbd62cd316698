import { LRUCache } from 'lru-cache';
import type { SlackClient } from './client.ts';

/** The name of a person, group or channel, or its id where Slack does not tell. Never rejects. */
export type Names = (id: string) => Promise<string>;

export function createNames({ web }: SlackClient): Names {
  const names = new LRUCache<string, string>({
    max: 10_000,
    ttl: 10 * 60_000,
    allowStaleOnFetchRejection: true,
    ignoreFetchAbort: true,
    fetchMethod: lookUp,
  });

  async function lookUp(id: string): Promise<string> {
    if (id.startsWith('S')) {
      const { usergroups = [] } = await web.usergroups.list();
      return usergroups.find((group) => group.id === id)?.handle ?? id;
    }
    if (/^[CGD]/.test(id)) return (await web.conversations.info({ channel: id })).channel?.name ?? id;
    const { user } = await web.users.info({ user: id });
    return user?.profile?.display_name || user?.real_name || user?.name || id;
  }

  return async (id) => (await names.fetch(id).catch(() => undefined)) ?? id;
}
