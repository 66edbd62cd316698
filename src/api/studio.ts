import { randomBytes } from 'node:crypto';
import { existsSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { serveStatic } from '@hono/node-server/serve-static';
import type { Hono } from 'hono';
import { packagePath } from '../support/paths.ts';

/** The nonce is for the code editor, which writes one style sheet. No script is ever inline. */
function contentSecurityPolicy(styleNonce: string): string {
  return [
    "default-src 'none'",
    "script-src 'self'",
    `style-src 'self' 'nonce-${styleNonce}'`,
    "img-src 'self'",
    "font-src 'self'",
    "connect-src 'self'",
    "base-uri 'none'",
    "form-action 'none'",
    "frame-ancestors 'none'",
    "require-trusted-types-for 'script'",
  ].join('; ');
}

/** Serves the built studio. Call it after the API's routes: any other page that a browser asks for is the studio's. */
export function serveStudio(app: Hono): void {
  const root = packagePath('dist', 'studio');
  const isBuilt = existsSync(root);

  if (isBuilt) {
    const files = serveStatic({ root, precompressed: true });
    app.get('/assets/*', async (c) => {
      const response = await files(c, async () => undefined);
      if (!response) return c.notFound();
      // Each name holds a hash of the file's content.
      response.headers.set('cache-control', 'public, max-age=31536000, immutable');
      response.headers.set('x-content-type-options', 'nosniff');
      return response;
    });
  }

  app.get('*', async (c) => {
    const { path } = c.req;
    if (path !== '/' && (path.startsWith('/api') || !c.req.header('accept')?.includes('text/html')))
      return c.notFound();
    if (!isBuilt) return c.text('The studio is not built. Run "npm run build", and start again.', 503);
    const nonce = randomBytes(16).toString('base64');
    const page = await readFile(join(root, 'index.html'), 'utf8');
    return c.html(page.replace('STYLE_NONCE', nonce), 200, {
      'content-security-policy': contentSecurityPolicy(nonce),
      'cross-origin-opener-policy': 'same-origin',
      'referrer-policy': 'same-origin',
      'x-content-type-options': 'nosniff',
      'cache-control': 'no-store',
    });
  });
}
