import { expect } from 'vitest';

export { chain, graph } from './workflows.ts';

export const ADMIN_TOKEN = 'test-admin-token-0123456789abcdef';

/** A client of the HTTP API. `url` is a function, since a restarted process may listen elsewhere. */
export function apiClient(url: () => string, token = ADMIN_TOKEN) {
  /** Gives `{status, body, headers}` whatever the status. A FormData, string or byte body is sent as it is. */
  async function request(method: string, path: string, body?: unknown, headers: Record<string, string> = {}) {
    const raw = body instanceof FormData || body instanceof Uint8Array || typeof body === 'string';
    const response = await fetch(url() + path, {
      method,
      headers: { authorization: `Bearer ${token}`, ...(raw ? {} : { 'content-type': 'application/json' }), ...headers },
      body: raw ? body : JSON.stringify(body),
    });
    const text = await response.text();
    const isJson = response.headers.get('content-type')?.includes('json');
    return { status: response.status, headers: response.headers, body: isJson ? JSON.parse(text) : text };
  }

  /** Gives the body, and throws on a refusal. */
  async function ok(method: string, path: string, body?: unknown) {
    const answer = await request(method, path, body);
    if (answer.status >= 300) throw new Error(`${method} ${path}: ${answer.status} ${JSON.stringify(answer.body)}`);
    return answer.body;
  }

  let count = 0;
  const api = {
    request,
    get: (path: string) => ok('GET', path),
    put: (path: string, body?: unknown) => ok('PUT', path, body),
    post: (path: string, body?: unknown) => ok('POST', path, body),
    delete: (path: string) => ok('DELETE', path),
    /** Saves and publishes, and gives the slug. */
    async publish(definition: object, slug = `workflow-${++count}`) {
      await api.put(`/api/workflows/${slug}`, definition);
      await api.post(`/api/workflows/${slug}/publish`);
      return slug;
    },
    start: (slug: string, input: unknown = 'hello', more = {}) =>
      api.post(`/api/workflows/${slug}/runs`, { input, ...more }),
    /** The run with its steps and approvals, once it has ended or waits. */
    rest: (id: string) => api.get(`/api/runs/${id}?wait=60`),
    /** Runs a slug or a definition to its end or its first wait. */
    async run(workflow: string | object, input: unknown = 'hello', more = {}) {
      const slug = typeof workflow === 'string' ? workflow : await api.publish(workflow);
      return api.rest((await api.start(slug, input, { stream: false, ...more })).id);
    },
    async untilStatus(id: string, status: string) {
      await expect.poll(async () => (await api.get(`/api/runs/${id}`)).status).toBe(status);
      return api.get(`/api/runs/${id}`);
    },
  };
  return api;
}
