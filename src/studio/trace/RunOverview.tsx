import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { path } from '../api/client.ts';
import type { Run } from '../api/types.ts';
import { ApprovalCard } from '../run/ApprovalCard.tsx';
import { runTime, sentence } from '../ui/format.ts';
import { Facts, Panel } from '../ui/Page.tsx';
import { Time } from '../ui/Time.tsx';
import { Value } from '../ui/Value.tsx';
import { FailureNotice, Part } from './StepDetails.tsx';

export function RunOverview({ run }: { run: Run }): ReactNode {
  return (
    <Panel title="Run">
      <div className="panel-body stack">
        <Facts
          facts={{
            Started: <Time at={run.createdAt} />,
            Time: runTime(run),
            Steps: run.steps.length.toLocaleString('en'),
            Tokens: run.usage.totalTokens.toLocaleString('en'),
            From: [run.user?.name, sentence(run.platform)].filter(Boolean).join(', '),
            'Retry of': run.retryOf && <Link href={path`/runs/${run.retryOf}`}>an earlier run</Link>,
          }}
        />
        {run.error && <FailureNotice error={run.error} />}
        {run.approvals
          .filter(({ status }) => status === 'pending')
          .map((approval) => (
            <ApprovalCard key={approval.id} approval={approval} />
          ))}
        <Part title="Input">
          <Value value={run.input} />
        </Part>
        {run.status === 'completed' && (
          <Part title="Output">
            <Value value={run.output} />
          </Part>
        )}
        <p className="hint">Select a step to see what went in and out. Run {run.id}</p>
      </div>
    </Panel>
  );
}
