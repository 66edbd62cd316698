import { existsSync, readFileSync } from 'node:fs';
import { decodeText } from '../support/decode-text.ts';

/** Reads `.env` in the working directory. A variable that is already set keeps its value. */
export async function loadDotEnv(): Promise<void> {
  if (!existsSync('.env')) return;
  const { parse } = await import('dotenv');
  for (const [name, value] of Object.entries(parse(decodeText(readFileSync('.env'), '.env'))))
    process.env[name] ??= value;
}
