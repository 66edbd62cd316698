import { setTimeout as sleep } from 'node:timers/promises';
import type { Env } from '../support/processes.ts';
import { type Product, startProduct } from '../support/product.ts';

export interface Fleet {
  members: Product[];
  /** Ends a process with the signal, and starts another in its place. */
  replace(member: Product, signal: NodeJS.Signals, pauseMs?: number): Promise<void>;
  /** How many processes ended without being told to. */
  crashes(): number;
  stop(): Promise<unknown>;
}

/** Processes of the built command, each with every role. */
export async function startFleet(size: number, env: Env, command?: string): Promise<Fleet> {
  const doomed = new WeakSet<Product>();
  let crashes = 0;

  async function start(): Promise<Product> {
    const member = await startProduct(env, [], command);
    member.process.once('exit', () => {
      if (!doomed.has(member)) crashes++;
    });
    return member;
  }

  function end(member: Product, signal: NodeJS.Signals): Promise<unknown> {
    doomed.add(member);
    return member.stop(signal);
  }

  const members = await Promise.all(Array.from({ length: size }, start));
  return {
    members,
    async replace(member, signal, pauseMs = 0) {
      await end(member, signal);
      await sleep(pauseMs);
      members[members.indexOf(member)] = await start();
    },
    crashes: () => crashes,
    stop: () => Promise.all(members.map((member) => end(member, 'SIGKILL'))),
  };
}
