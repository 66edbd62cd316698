import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import { buffer } from 'node:stream/consumers';
import type { SimFile } from '../simulator.ts';
import { ApiError, invalid, type World } from './world.ts';

export type Call = { params: string[]; query: URLSearchParams; body: any; files: SimFile[] };
/** `METHOD /path`, with `*` for a parameter. A route that returns nothing answers 204. */
export type Routes = Record<string, (call: Call) => unknown>;

export class RateLimited extends Error {
  constructor(
    readonly seconds: number,
    readonly isGlobal = false,
  ) {
    super('You are being rate limited.');
  }
}

const GLOBAL = { limit: 50, windowMs: 1000 };
const PER_CHANNEL = { limit: 5, windowMs: 5000 };
const INVALID = { limit: 10_000, windowMs: 600_000 };
const LIMITED_PER_CHANNEL = ['POST /channels/*/messages', 'PATCH /channels/*/messages/*', 'POST /channels/*/typing'];

async function readBody(request: IncomingMessage): Promise<Pick<Call, 'body' | 'files'>> {
  const bytes = await buffer(request);
  const type = request.headers['content-type'] ?? '';
  if (!type.startsWith('multipart/')) {
    if (bytes.length && type !== 'application/json') throw invalid(`content type ${type}`);
    return { body: bytes.length ? JSON.parse(String(bytes)) : undefined, files: [] };
  }
  const form = await new Response(bytes, { headers: { 'content-type': type } }).formData();
  const files: SimFile[] = [];
  for (let n = 0; form.has(`files[${n}]`); n++) {
    const file = form.get(`files[${n}]`) as File;
    files.push({ name: file.name, mediaType: file.type, bytes: new Uint8Array(await file.arrayBuffer()) });
  }
  return { body: JSON.parse(String(form.get('payload_json') ?? '{}')), files };
}

/** Discord's HTTP side: the token, rate limits, error answers and the file host. */
export function createRestServer(world: World) {
  const table: { name: string; pattern: RegExp; handle: Routes[string] }[] = [];
  const windows = new Map<string, { used: number; endsAt: number }>();

  function spend(bucket: string, { limit, windowMs }: typeof GLOBAL) {
    const now = Date.now();
    let window = windows.get(bucket);
    if (!window || window.endsAt <= now) {
      window = { used: 0, endsAt: now + windowMs };
      windows.set(bucket, window);
    }
    return { left: limit - ++window.used, seconds: (window.endsAt - now) / 1000 };
  }

  function limitRate(name: string, channel: string, response: ServerResponse) {
    const overall = spend('global', GLOBAL);
    if (overall.left < 0) throw new RateLimited(overall.seconds, true);
    if (!LIMITED_PER_CHANNEL.includes(name)) return;
    const { left, seconds } = spend(`${name} ${channel}`, PER_CHANNEL);
    response.setHeader('x-ratelimit-bucket', `bucket${LIMITED_PER_CHANNEL.indexOf(name)}`);
    response.setHeader('x-ratelimit-limit', PER_CHANNEL.limit);
    response.setHeader('x-ratelimit-remaining', Math.max(0, left));
    response.setHeader('x-ratelimit-reset-after', seconds);
    if (left < 0) throw new RateLimited(seconds);
  }

  function serveFile(url: URL, response: ServerResponse) {
    const [, , messageId, fileId] = url.pathname.split('/');
    const message = world.messages.get(messageId);
    const file = message?.deleted ? undefined : message?.files.find(({ id }) => id === fileId);
    const isSigned = Number.parseInt(url.searchParams.get('ex') ?? '', 16) * 1000 > world.now();
    if (file && isSigned) response.writeHead(200, { 'content-type': file.mediaType }).end(file.bytes);
    else response.writeHead(404).end('This content is no longer available.');
  }

  async function answer(request: IncomingMessage, response: ServerResponse, url: URL) {
    world.counts.requests++;
    const content = await readBody(request);
    const line = `${request.method} ${decodeURIComponent(url.pathname).replace(/^\/api\/v10(?=\/)/, '')}`;
    const { failing } = world.settings;
    if (failing?.requests.test(line)) throw new ApiError(failing.status, 0, `${failing.status}`);
    const route = table.find(({ pattern }) => pattern.test(line));
    if (!route) throw new ApiError(404, 0, '404: Not Found', true);
    const params = route.pattern.exec(line)?.slice(1) ?? [];
    // Interactions carry their own token, and stand outside the global limit.
    if (!/ \/(interactions|webhooks)\//.test(line)) {
      if (request.headers.authorization !== `Bot ${world.token}`) throw new ApiError(401, 0, '401: Unauthorized');
      if (world.settings.rateLimits) limitRate(route.name, params[0], response);
    }
    return route.handle({ params, query: url.searchParams, ...content });
  }

  function refuse(error: any, what: string, response: ServerResponse): [number, object] {
    if (error instanceof RateLimited) {
      world.counts.rateLimited++;
      response.setHeader('retry-after', Math.ceil(error.seconds));
      response.setHeader('x-ratelimit-scope', error.isGlobal ? 'global' : 'user');
      if (error.isGlobal) response.setHeader('x-ratelimit-global', 'true');
      return [429, { message: error.message, retry_after: error.seconds, global: error.isGlobal }];
    }
    if (!(error instanceof ApiError) || error.isViolation) world.violations.push(`${what}: ${error.message}`);
    return [error.status ?? 500, { message: error.message, code: error.code ?? 0 }];
  }

  const server = createServer({ keepAliveTimeout: 120_000 }, async (request, response) => {
    const url = new URL(request.url ?? '', world.origin);
    if (url.pathname.startsWith('/attachments/')) return serveFile(url, response);
    let status = 200;
    let body: unknown;
    try {
      body = await answer(request, response, url);
    } catch (error) {
      // A client that was killed while it sent broke no rule.
      if (!request.complete) return;
      [status, body] = refuse(error, `${request.method} ${url.pathname}`, response);
    }
    if ([401, 403, 429].includes(status) && spend('invalid', INVALID).left === 0) {
      world.violations.push('10,000 refused requests in 10 minutes block the address');
    }
    if (body === undefined) response.writeHead(204).end();
    else response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(body));
  });

  function serve(routes: Routes) {
    for (const [name, handle] of Object.entries(routes)) {
      table.push({ name, handle, pattern: new RegExp(`^${name.replaceAll('*', '([^/]+)')}$`) });
    }
  }
  return { server, serve };
}
