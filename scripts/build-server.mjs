import { readdirSync } from 'node:fs';
import { basename, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';

const root = fileURLToPath(new URL('..', import.meta.url));

/** Bundles the command, and each `name.worker.ts` as `dist/name.worker.js`. Dynamic imports stay lazy chunks. */
export async function buildServer() {
  const workers = readdirSync(join(root, 'src'), { recursive: true }).filter((file) => file.endsWith('.worker.ts'));
  await build({
    absWorkingDir: root,
    entryPoints: [
      { in: 'src/cli/main.ts', out: 'cli' },
      ...workers.map((file) => ({ in: join('src', file), out: basename(file, '.ts') })),
    ],
    outdir: 'dist',
    bundle: true,
    splitting: true,
    packages: 'external',
    platform: 'node',
    format: 'esm',
    target: 'node20',
    logLevel: 'warning',
  });
}
