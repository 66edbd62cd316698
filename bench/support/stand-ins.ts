import { type Child, type Env, freePort, startNode } from './processes.ts';

async function startScript(name: string, env: Env): Promise<Child & { port: number }> {
  const port = await freePort();
  return {
    ...(await startNode(['--import', 'tsx', `bench/support/${name}.ts`], { ...env, PORT: String(port) })),
    port,
  };
}

export interface Model extends Child {
  url: string;
  /** Points Threadloom at the model, and lets it call the tool. */
  env: Env;
}

export async function startModel(delayMs?: number): Promise<Model> {
  const child = await startScript('instant-model', { DELAY_MS: delayMs?.toString() });
  const url = `http://127.0.0.1:${child.port}`;
  const env = {
    OPENAI_BASE_URL: `${url}/v1`,
    OPENAI_API_KEY: 'none',
    THREADLOOM_MODEL: 'instant',
    THREADLOOM_ALLOW_HOSTS: `127.0.0.1:${child.port}`,
  };
  return { ...child, url, env };
}

export function startSlowLink(toPort: number): Promise<Child & { port: number }> {
  return startScript('slow-link', { TO_PORT: String(toPort) });
}
