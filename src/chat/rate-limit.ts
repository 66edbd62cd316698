import { LRUCache } from 'lru-cache';

/** `first` is the one refusal in a minute that is worth a notice. */
export type RateLimit = (subject: string, perMinute: number, sentAt: number) => 'within' | 'first' | 'over';

const MINUTE = 60_000;

/** Counts by when messages were sent, so that those which an outage held back do not count as a flood. */
export function createRateLimit(): RateLimit {
  const windows = new LRUCache<string, { from: number; count: number }>({ max: 50_000, ttl: MINUTE });
  return (subject, perMinute, sentAt) => {
    if (perMinute === 0) return 'within';
    let window = windows.get(subject);
    if (!window || Math.abs(sentAt - window.from) >= MINUTE) {
      window = { from: sentAt, count: 0 };
      windows.set(subject, window);
    }
    const over = ++window.count - perMinute;
    return over <= 0 ? 'within' : over === 1 ? 'first' : 'over';
  };
}
