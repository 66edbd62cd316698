import { hash } from 'node:crypto';

/** A number in [0, 1) that depends only on the seed and the labels, and so not on the order in which things happen. */
export type Dice = (...labels: (string | number)[]) => number;

export function createDice(seed: number): Dice {
  return (...labels) => hash('sha1', [seed, ...labels].join(), 'buffer').readUInt32BE() / 2 ** 32;
}

export function pick<T>(items: readonly T[], roll: number): T {
  return items[Math.floor(roll * items.length)] as T;
}
