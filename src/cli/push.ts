import { parse } from 'node:path';
import { Refusal } from '../support/errors.ts';
import { connect } from './client.ts';
import { readJsonFile } from './read-file.ts';

/** `Reply desk.json` is saved as `reply-desk`. */
export function slugOf(file: string): string {
  const slug = parse(file).name.toLowerCase().trim().replace(/\s+/g, '-');
  if (/^[a-z0-9][\w.-]{0,63}$/.test(slug)) return slug;
  throw new Refusal(
    'invalid',
    `The name of ${file} cannot be a slug, which has Latin letters, digits and "-". Give one with --slug.`,
  );
}

export async function push(files: string[], options: { publish?: boolean; slug?: string }): Promise<void> {
  if (options.slug && files.length > 1)
    throw new Refusal('invalid', '--slug names one workflow. Push the files one at a time.');
  const client = connect();
  for (const file of files) {
    const slug = options.slug ?? slugOf(file);
    const path = `/api/workflows/${encodeURIComponent(slug)}`;
    const { version } = await client.call<{ version: number }>('PUT', path, readJsonFile(file));
    console.log(`Saved ${slug}, version ${version}.${options.publish ? '' : ' Add --publish to put it to use.'}`);
    if (!options.publish) continue;
    await client.call('POST', `${path}/publish`, { version });
    console.log(`Published. Try it: threadloom chat ${slug}`);
  }
}
