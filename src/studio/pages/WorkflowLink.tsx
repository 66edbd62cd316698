import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { path } from '../api/client.ts';
import { useWorkflows } from '../api/resources.ts';

/** A workflow by its name, or by its ID once it is deleted. It leads to the editor, or to a run where one is given. */
export function WorkflowLink({ slug, runId }: { slug: string; runId?: string }): ReactNode {
  const name = useWorkflows().data?.find((workflow) => workflow.slug === slug)?.name;
  return (
    <Link href={runId ? path`/runs/${runId}` : path`/workflows/${slug}`} title={slug}>
      {name || slug}
    </Link>
  );
}
