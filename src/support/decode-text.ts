import { Refusal } from './errors.ts';

const utf8 = new TextDecoder('utf-8', { fatal: true });

/** Drops a byte order mark, and refuses any encoding but UTF-8. `what` names the source in the error. */
export function decodeText(bytes: Uint8Array, what: string): string {
  try {
    return utf8.decode(bytes);
  } catch {
    throw new Refusal('bad_request', `${what} is not UTF-8 text. Save it with the UTF-8 encoding.`);
  }
}
