import type { KnowledgeSearch } from '../knowledge/types.ts';

/** All that nodes may reach. The composition root fills it; nodes import these as types only. */
export interface Services {
  knowledge: KnowledgeSearch;
}
