import type { Context } from 'hono';
import { Refusal } from '../support/errors.ts';

function isSameOrigin(c: Context): boolean {
  const reads = c.req.method === 'GET' || c.req.method === 'HEAD';
  const site = c.req.header('sec-fetch-site');
  if (site) return site === 'same-origin' || (site === 'none' && reads);
  // Over plain HTTP, browsers send that header only to localhost. They do send Origin with every write.
  const origin = c.req.header('origin');
  return origin === undefined ? reads : URL.canParse(origin) && new URL(origin).host === c.req.header('host');
}

/** SameSite alone would let in another port of this host, or a sibling subdomain. */
export function requireSameOrigin(c: Context): void {
  if (isSameOrigin(c)) return;
  throw new Refusal(
    'forbidden',
    "The session cookie works only from the studio's own pages. Programs send a bearer token; a proxy must keep the Host header.",
  );
}
