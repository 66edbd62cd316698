import { defineConfig } from 'vitest/config';
import browser from '../test/browser/vitest.config.ts';

export default defineConfig({ test: { ...browser.test, include: ['bench/studio.bench.ts'] } });
