import { text } from 'node:stream/consumers';
import type { SecretView } from '../api/routes/secrets.ts';
import { SetupError } from '../support/errors.ts';
import { connect } from './client.ts';

/** The value comes by standard input, since an argument would stay in the shell's history and show in `ps`. */
export async function secret(name: string | undefined, { remove }: { remove?: boolean }): Promise<void> {
  const client = connect();
  if (name === undefined) {
    if (remove) throw new SetupError('Name the secret to remove.');
    const { items } = await client.call<{ items: SecretView[] }>('GET', '/api/secrets');
    return console.log(items.map((item) => item.name).join('\n') || 'No secrets are stored.');
  }
  const path = `/api/secrets/${encodeURIComponent(name)}`;
  if (remove) {
    await client.call('DELETE', path);
    return console.log(`Removed ${name}.`);
  }
  const value = process.stdin.isTTY ? '' : (await text(process.stdin)).trim();
  if (!value) throw new SetupError(`Give the value on standard input: threadloom secret ${name} < token.txt`);
  await client.call('PUT', path, { value });
  console.log(`Stored. Use it as {{secrets.${name}}}.`);
}
