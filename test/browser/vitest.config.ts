import { defineConfig } from 'vitest/config';
import base from '../../vitest.config.ts';

// `npm run test:browser` builds the server and the studio first.
export default defineConfig({
  test: { ...base.test, include: ['test/browser/**/*.test.ts'], exclude: [], maxWorkers: 1, testTimeout: 300_000 },
});
