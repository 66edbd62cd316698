import sniffEncoding from 'html-encoding-sniffer';
import { UnreadableFile } from './formats.ts';

/** Honours a byte-order mark, and in HTML a declared charset. Anything else must be UTF-8: a guess could garble. */
export function decode(bytes: Uint8Array, { html = false } = {}): string {
  const options = { defaultEncoding: 'utf-8', xml: !html };
  const encoding = sniffEncoding(bytes, options);
  try {
    return new TextDecoder(encoding, { fatal: true }).decode(bytes).replace(/\r\n?/g, '\n');
  } catch {
    throw new UnreadableFile(`The file is not text in the ${encoding.toUpperCase()} encoding. Save it as UTF-8.`);
  }
}
