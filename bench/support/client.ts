import { Pool } from 'undici';

// biome-ignore lint/suspicious/noExplicitAny: each scenario checks the answers that it gets
export type Call = (method: string, path: string, body?: unknown) => Promise<any>;

/** The leanest JSON client there is, since the driver shares its cores with what it measures. */
export function jsonClient(port: number, headers: Record<string, string> = {}): Call {
  const pool = new Pool(`http://127.0.0.1:${port}`);
  return async (method, path, body) => {
    const form = body instanceof FormData ? new Response(body) : undefined;
    const answer = await pool.request({
      method,
      path,
      headers: { ...headers, 'content-type': form?.headers.get('content-type') ?? 'application/json' },
      body: form ? Buffer.from(await form.arrayBuffer()) : JSON.stringify(body),
    });
    const text = await answer.body.text();
    if (answer.statusCode >= 300) throw new Error(`${method} ${path}: ${answer.statusCode} ${text.slice(0, 300)}`);
    return text && JSON.parse(text);
  };
}
