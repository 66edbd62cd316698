import { type Attachment, ChatError } from './adapter.ts';

/** Reads an attachment's body, and stops as soon as it passes `maxBytes`. */
export async function readDownload(response: Response, { name }: Attachment, maxBytes: number): Promise<Uint8Array> {
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of response.body ?? []) {
    size += chunk.length;
    if (size > maxBytes) throw new ChatError('refused', `${name} is larger than ${maxBytes} bytes.`);
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}
