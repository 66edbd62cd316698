import { type UseQueryResult, useQuery } from '@tanstack/react-query';
import type { Workflow } from '../graph/workflow.ts';
import { readVersion } from './open.ts';

/** A saved version, which never changes. */
export function useVersion(slug: string, version: number | null): UseQueryResult<Workflow> {
  return useQuery({
    queryKey: ['version', slug, version],
    queryFn: () => readVersion(slug, version ?? 0),
    enabled: Boolean(version),
    staleTime: 'static',
  });
}
