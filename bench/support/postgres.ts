import { execFileSync } from 'node:child_process';
import { chownSync, mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import postgres from 'postgres';
import { freePort } from './processes.ts';

export interface Postgres {
  port: number;
  sql: postgres.Sql;
  pid(): number;
  /** Makes an empty database and gives its URL. */
  create(): Promise<string>;
  /** `immediate` is a crash: the next start recovers from the log. */
  control(action: 'start' | 'stop' | 'restart', mode?: 'fast' | 'immediate'): void;
  remove(): Promise<void>;
}

const NOBODY = 65_534;

/** A server of its own on loopback, with default settings and so default durability. Needs `initdb` and `pg_ctl` on PATH. */
export async function startPostgres(): Promise<Postgres> {
  const folder = mkdtempSync(join(tmpdir(), 'threadloom-postgres-'));
  const data = join(folder, 'data');
  const port = await freePort();
  // PostgreSQL refuses to run as root.
  const user = process.getuid?.() === 0 ? { uid: NOBODY, gid: NOBODY } : {};
  if (user.uid) chownSync(folder, NOBODY, NOBODY);
  const run = (program: string, ...args: string[]): unknown =>
    execFileSync(program, ['-D', data, ...args], { ...user, cwd: folder });
  const control: Postgres['control'] = (action, mode = 'fast') => {
    run('pg_ctl', action, '-w', '-m', mode, '-l', join(folder, 'log'), '-o', `-h 127.0.0.1 -p ${port} -k ${folder}`);
  };
  const erase = (): void => {
    process.off('exit', erase);
    try {
      control('stop', 'immediate');
    } finally {
      rmSync(folder, { recursive: true });
    }
  };

  run('initdb', '-U', 'postgres', '-A', 'trust', '-E', 'UTF8', '--locale=C', '--no-sync');
  control('start');
  process.on('exit', erase);
  const url = (name: string): string => `postgres://postgres@127.0.0.1:${port}/${name}`;
  const sql = postgres(url('postgres'), { max: 1, onnotice: () => {} });
  let databases = 0;
  return {
    port,
    sql,
    control,
    pid: () => Number.parseInt(readFileSync(join(data, 'postmaster.pid'), 'utf8'), 10),
    async create() {
      const name = `bench_${++databases}`;
      await sql`create database ${sql(name)}`;
      return url(name);
    },
    async remove() {
      await sql.end();
      erase();
    },
  };
}
