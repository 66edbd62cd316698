/** All that nodes may reach. The composition root fills it; nodes import these as types only. */
export type Services = Record<never, never>;
