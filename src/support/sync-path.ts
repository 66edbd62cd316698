import { closeSync, fsyncSync, openSync } from 'node:fs';

/** Flushes a file or a directory to disk. */
export function syncPath(path: string): void {
  // Windows cannot open a directory, and journals directory changes by itself.
  if (process.platform === 'win32') return;
  const fd = openSync(path, 'r');
  try {
    fsyncSync(fd);
  } finally {
    closeSync(fd);
  }
}
