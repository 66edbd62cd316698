import { randomUUID } from 'node:crypto';
import postgres from 'postgres';

/** Set to run the suite on a PostgreSQL server; otherwise it runs on the embedded database. */
export const serverUrl = process.env.TEST_DATABASE_URL;

export async function onServer(text: string, url = serverUrl as string) {
  const sql = postgres(url, { max: 1, onnotice: () => {} });
  try {
    return await sql.unsafe(text);
  } finally {
    await sql.end();
  }
}

export function urlOf(name: string) {
  return Object.assign(new URL(serverUrl as string), { pathname: `/${name}` }).href;
}

export const uniqueName = () => `threadloom_test_${randomUUID().replaceAll('-', '')}`;
