const MB = 1024 * 1024;

/** Every bound on size, nesting and rate. Each is set above real use, and docs/limits.md lists them all. */
export const LIMITS = {
  bodyBytes: 8 * MB,
  jsonDepth: 64,
  nodes: 1000,
  valueBytes: 4 * MB,
  steps: 200_000,
  stepsOutsideLoops: 1000,
  loopItems: 50_000,
  loopConcurrency: 64,
  workflowDepth: 8,
  subagentDepth: 5,
  threadBacklog: 100,
  versionsKept: 10,
  crashesPerStep: 5,
} as const;
