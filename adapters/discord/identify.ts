import type { APIGatewaySessionStartLimit } from 'discord.js';

/** Never spent, in case another program uses the same token. */
const RESERVE = 20;

/**
 * How long to wait before starting a session. Discord resets the token of a bot that spends its daily allowance, so
 * once half is gone the rest is spread over the time that remains. Discord keeps the count, so this also holds for a
 * process that crashes and restarts in a loop.
 */
export function identifyPause({ total, remaining, reset_after }: APIGatewaySessionStartLimit): number {
  return remaining > total / 2 ? 0 : Math.ceil(reset_after / Math.max(1, remaining - RESERVE));
}
