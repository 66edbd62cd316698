import { rmSync } from 'node:fs';
import { buildServer } from './build-server.mjs';

rmSync(new URL('../dist', import.meta.url), { recursive: true, force: true });
await buildServer();
