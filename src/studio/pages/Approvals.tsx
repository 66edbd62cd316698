import { Download, ScrollText, ShieldCheck } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link, useLocation } from 'wouter';
import { path } from '../api/client.ts';
import { useList } from '../api/queries.ts';
import { useApprovals } from '../api/resources.ts';
import type { AuditEntry } from '../api/types.ts';
import { ApprovalCard } from '../run/ApprovalCard.tsx';
import { Tabs } from '../ui/inputs.tsx';
import { Page } from '../ui/Page.tsx';
import { Status } from '../ui/Status.tsx';
import { Empty, Loaded } from '../ui/states.tsx';
import { More, Table } from '../ui/Table.tsx';
import { Time } from '../ui/Time.tsx';

export function Approvals({ tab }: { tab?: string }): ReactNode {
  const [, navigate] = useLocation();
  const audit = tab === 'audit';
  return (
    <Page
      title="Approvals"
      about="What waits for a person, and who decided what."
      actions={
        audit && (
          <a className="button" href="/api/audit?format=csv" download="audit.csv">
            <Download />
            Export as CSV
          </a>
        )
      }
    >
      <Tabs
        tabs={['Pending', 'Audit log']}
        value={audit ? 'Audit log' : 'Pending'}
        onChange={(name) => navigate(name === 'Pending' ? '/approvals' : '/approvals/audit')}
      />
      {audit ? <Audit /> : <Pending />}
    </Page>
  );
}

function Pending(): ReactNode {
  const pending = useApprovals();
  return (
    <Loaded query={pending}>
      {(approvals) =>
        approvals.length === 0 ? (
          <div className="card">
            <Empty icon={ShieldCheck} title="Nothing is waiting">
              When a run reaches an Approval node, it appears here as well as in its conversation.
            </Empty>
          </div>
        ) : (
          <>
            <div className="halves">
              {approvals.map((approval) => (
                <ApprovalCard
                  key={approval.id}
                  approval={approval}
                  context={
                    <span>
                      {approval.requester && `${approval.requester.name} in `}
                      <Link href={path`/runs/${approval.runId}`}>{approval.workflow}</Link>
                    </span>
                  }
                />
              ))}
            </div>
            <More list={pending} />
          </>
        )
      }
    </Loaded>
  );
}

function Audit(): ReactNode {
  return (
    <Table
      list={useList<AuditEntry>('/audit')}
      rowKey={(entry) => entry.id}
      empty={
        <Empty icon={ScrollText} title="No decisions yet">
          Every vote is recorded here, and stays after its run is deleted.
        </Empty>
      }
      columns={{
        When: (entry) => <Time at={entry.at} />,
        Action: (entry) => <Status status={entry.action} />,
        By: (entry) => <span title={entry.actor ?? undefined}>{entry.actorName ?? entry.actor}</span>,
        Workflow: (entry) =>
          entry.runId ? <Link href={path`/runs/${entry.runId}`}>{entry.workflow}</Link> : entry.workflow,
        Request: (entry) => (
          <div className="clip" title={entry.message ?? undefined}>
            {entry.message}
          </div>
        ),
        Reason: (entry) => <span className="text">{entry.comment}</span>,
      }}
    />
  );
}
