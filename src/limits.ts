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
  knowledgeFileBytes: 64 * MB,
  knowledgeUploadBytes: 128 * MB,
  knowledgeExpandedBytes: 512 * MB,
  knowledgeTextCharacters: 128 * MB,
  knowledgeParseSeconds: 300,
  knowledgeParseMemoryBytes: 2048 * MB,
  knowledgeMetadataBytes: 8192,
  knowledgeQueryCharacters: 4000,
  knowledgeTopK: 100,
} as const;
