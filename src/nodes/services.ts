import type { MessageReader } from '../chat/read-message.ts';
import type { Files } from '../files/files.ts';
import type { Searcher } from '../guardrails/searcher.ts';
import type { Http } from '../http/types.ts';
import type { KnowledgeSearch } from '../knowledge/types.ts';
import type { Mcp } from '../mcp/types.ts';
import type { Memory } from '../memory/memory.ts';
import type { Models } from '../models/types.ts';
import type { Sandbox } from '../sandbox/types.ts';
import type { Secrets } from '../secrets/types.ts';

/** All that nodes may reach. The composition root fills it; nodes import these as types only. */
export interface Services {
  http: Http;
  mcp: Mcp;
  sandbox: Sandbox;
  /** Without one, guardrails search even long texts on the calling thread. */
  searcher?: Searcher;
  secrets: Secrets;
  knowledge: KnowledgeSearch;
  models: Models;
  memory: Memory;
  files: Files;
  messages: MessageReader;
}
