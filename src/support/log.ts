import { type Logger, pino } from 'pino';

/** Log ids and causes, never secrets or the text of a message. */
export type Log = Logger;

export function createLog(level: string): Log {
  return pino({ level, base: undefined, formatters: { level: (label) => ({ level: label }) } });
}
