import { LIMITS } from '../limits.ts';
import { decodeText } from './decode-text.ts';
import { messageOf, Refusal } from './errors.ts';
import { isDeeperThan, type Json } from './json.ts';

function placeOf(message: string, text: string): string {
  const position = /at position (\d+)$/.exec(message)?.[1];
  if (position === undefined) return '';
  const lines = text.slice(0, Number(position)).split('\n');
  return ` (line ${lines.length} column ${(lines.at(-1)?.length ?? 0) + 1})`;
}

/** Reads a request's body or a file as JSON. `what` names it in errors. */
export function parseJson(bytes: Uint8Array, what: string): Json {
  const text = decodeText(bytes, what);
  let value: Json;
  try {
    value = JSON.parse(text);
  } catch (error) {
    const message = messageOf(error);
    throw new Refusal(
      'bad_request',
      `${what} is not valid JSON: ${message}${placeOf(message, text)}. JSON has double quotes, and no comments or trailing commas.`,
    );
  }
  if (isDeeperThan(value, LIMITS.jsonDepth))
    throw new Refusal('invalid', `${what} is nested more than ${LIMITS.jsonDepth} levels deep. Flatten it.`);
  return value;
}
