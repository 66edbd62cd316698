import type { Mask } from './mask.ts';

/** Every stored secret in the clear. Only the code that sends a request holds one. */
export interface Vault {
  values: Record<string, string>;
  mask: Mask;
}

export type SecretInfo = { name: string; updatedAt: string };

export interface Secrets {
  put(name: string, value: string): Promise<SecretInfo>;
  list(): Promise<SecretInfo[]>;
  remove(name: string): Promise<void>;
  /** Kept in memory until a secret changes, so it costs no round trip. */
  open(): Promise<Vault>;
  /** Throws unless this process has the key that the database's secrets are encrypted with. */
  checkKey(): Promise<void>;
}
