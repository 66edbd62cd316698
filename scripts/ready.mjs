// Lets `npm start` and `npm test` work on a fresh clone or after a pull: installs and builds only what is stale.
import { execSync } from 'node:child_process';
import { readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';

const changedAt = (path) => statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0;
const filesIn = (folder) => readdirSync(folder, { recursive: true }).map((file) => join(folder, file));
const run = (command) => execSync(command, { stdio: 'inherit' });
// The tests build the server alone, so the older of the two parts counts.
const builtAt = Math.min(changedAt('dist/cli.js'), changedAt('dist/studio/index.html'));

if (changedAt('node_modules/.package-lock.json') < changedAt('package-lock.json')) {
  run('npm ci --include=dev');
} else if (['src', 'adapters'].flatMap(filesIn).some((file) => changedAt(file) > builtAt)) {
  run('npm run build');
}
