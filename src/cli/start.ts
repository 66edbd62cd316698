import { once } from 'node:events';
import { setFlagsFromString } from 'node:v8';
import { type Role, startApp } from '../app.ts';
import { readSettings } from '../settings.ts';
import { banner } from './banner.ts';
import { announceServer } from './local-server.ts';

export async function start({ role }: { role?: Role[] }): Promise<void> {
  // On a large machine V8 lets garbage grow to several times what is live, which took a busy process past 600 MB.
  setFlagsFromString('--heap-growing-percent=50');
  const settings = readSettings(process.env);
  const app = await startApp({ settings, roles: role });
  const servesApi = role?.includes('api') ?? true;
  const withdraw = servesApi ? announceServer({ url: app.url, token: app.localToken }) : undefined;
  const signalled = Promise.race(['SIGTERM', 'SIGINT'].map((signal) => once(process, signal)));
  console.log(servesApi ? await banner(app, settings) : `Threadloom (${role?.join(', ')}) is running at ${app.url}`);

  await signalled;
  // A second Ctrl-C need not wait: nothing is lost by stopping abruptly.
  process.once('SIGINT', () => process.exit(130));
  withdraw?.();
  await app.stop();
  process.exit(0);
}
