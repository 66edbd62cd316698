import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';

/** A path inside the installed package, the same whether this code runs from `src` or from `dist`. */
export function packagePath(...parts: string[]): string {
  return join(dirname(createRequire(import.meta.url).resolve('threadloom/package.json')), ...parts);
}

/** The built file of `name.worker.ts`. */
export function workerPath(name: string): string {
  return packagePath('dist', `${name}.worker.js`);
}
