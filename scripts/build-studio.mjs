import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { gzipSync } from 'node:zlib';
import { build } from 'vite';

const path = (relative) => fileURLToPath(new URL(relative, import.meta.url));

/** Bundles the studio into `dist/studio`, as files that the server can send as they are. */
export async function buildStudio() {
  // Under a test runner NODE_ENV is "test", which would bundle React's slow development build.
  const { NODE_ENV } = process.env;
  process.env.NODE_ENV = 'production';
  await build({
    root: path('../src/studio'),
    configFile: false,
    envDir: false,
    logLevel: 'warn',
    build: {
      outDir: path('../dist/studio'),
      emptyOutDir: true,
      // The content security policy allows no data: URLs.
      assetsInlineLimit: 0,
      // The first browsers with light-dark().
      target: ['chrome123', 'firefox128', 'safari17.5'],
      modulePreload: { polyfill: false },
      // "use client" in React libraries means nothing without a rendering server.
      rolldownOptions: { onwarn: (warning, warn) => warning.code === 'MODULE_LEVEL_DIRECTIVE' || warn(warning) },
      reportCompressedSize: false,
      license: { fileName: 'licenses.md' },
    },
  });
  for (const name of readdirSync(path('../dist/studio/assets')).filter((file) => /\.(js|css)$/.test(file))) {
    const file = path(`../dist/studio/assets/${name}`);
    writeFileSync(`${file}.gz`, gzipSync(readFileSync(file)));
  }
  if (NODE_ENV === undefined) delete process.env.NODE_ENV;
  else process.env.NODE_ENV = NODE_ENV;
}
