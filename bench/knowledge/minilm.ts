import { createHash } from 'node:crypto';
import { appendFileSync, existsSync, mkdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { AutoModel, AutoTokenizer, mean_pooling } from '@huggingface/transformers';

const MODEL = 'Xenova/all-MiniLM-L6-v2';
/** The model's own setting in sentence-transformers. */
const MAX_TOKENS = 256;

/** all-MiniLM-L6-v2 at full precision on one thread. The model and every vector are kept in `cacheDir`. */
export async function loadMiniLm(cacheDir: string): Promise<(text: string) => Promise<Float32Array>> {
  mkdirSync(cacheDir, { recursive: true });
  const file = join(cacheDir, 'vectors.tsv');
  const lines = existsSync(file) ? readFileSync(file, 'utf8').split('\n') : [];
  const cache = new Map(lines.map((line) => line.split('\t') as [string, string]));
  const tokenizer = await AutoTokenizer.from_pretrained(MODEL, { cache_dir: cacheDir });
  const model = await AutoModel.from_pretrained(MODEL, {
    cache_dir: cacheDir,
    dtype: 'fp32',
    session_options: { intraOpNumThreads: 1, interOpNumThreads: 1 },
  });

  return async (text) => {
    const key = createHash('sha256').update(text.replace(/\s+/g, ' ').trim()).digest('base64');
    const known = cache.get(key);
    if (known) return new Float32Array(Uint8Array.from(Buffer.from(known, 'base64')).buffer);
    const input = tokenizer(text, { truncation: true, max_length: MAX_TOKENS });
    const { last_hidden_state } = await model(input);
    const vector = mean_pooling(last_hidden_state, input.attention_mask).normalize(2, -1).data as Float32Array;
    const encoded = Buffer.from(vector.buffer, vector.byteOffset, vector.byteLength).toString('base64');
    cache.set(key, encoded);
    appendFileSync(file, `${key}\t${encoded}\n`);
    return vector;
  };
}
