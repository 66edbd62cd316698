// Lets `npm start` and `npm test` work on a fresh clone or after a pull: installs and builds only what is stale.
// It is also the `prepare` script, which `npx threadloom` runs every time, perhaps beside a running server.
import { execSync } from 'node:child_process';
import { readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';

const changedAt = (path) => statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0;
const filesIn = (folder) => readdirSync(folder, { recursive: true }).map((file) => join(folder, file));

const isPrepare = process.env.npm_lifecycle_event === 'prepare';
if (!isPrepare && changedAt('node_modules/.package-lock.json') < changedAt('package-lock.json')) {
  execSync('npm ci --include=dev', { stdio: 'inherit' });
}

const builtAt = Math.min(changedAt('dist/cli.js'), changedAt('dist/studio/index.html'));
const sources = ['package.json', 'package-lock.json', ...['src', 'adapters', 'scripts'].flatMap(filesIn)];
if (sources.some((file) => changedAt(file) > builtAt)) await import('./build.mjs');
