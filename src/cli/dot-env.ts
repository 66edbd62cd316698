import { existsSync, readFileSync, statSync } from 'node:fs';
import { decodeText } from '../support/decode-text.ts';
import { messageOf, SetupError } from '../support/errors.ts';

/** dotenv cuts a value at any `#`, and so a password. Shells and Compose begin a comment only after a space. */
const HASH_IN_VALUE = /(?<=[^\s'"`])#/g;

function readBytes(): Buffer {
  try {
    return readFileSync('.env');
  } catch (error) {
    throw new SetupError(`Cannot read .env (${messageOf(error)}). Let this user read it, or work in another folder.`);
  }
}

/** Reads `.env` in the working directory. A variable that is already set keeps its value. */
export async function loadDotEnv(): Promise<void> {
  // A folder of that name is usually Python's.
  if (!existsSync('.env') || statSync('.env').isDirectory()) return;
  const { parse } = await import('dotenv');
  const text = decodeText(readBytes(), '.env').replace(HASH_IN_VALUE, '\0');
  for (const [name, value] of Object.entries(parse(text))) process.env[name] ??= value.replaceAll('\0', '#');
}
