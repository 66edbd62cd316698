import { RotateCcw } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { useChannelChoices } from '../../api/choices.ts';
import { path, request } from '../../api/client.ts';
import { useAction, useList } from '../../api/queries.ts';
import type { Delivery } from '../../api/types.ts';
import { Button } from '../../ui/Button.tsx';
import { Section } from '../../ui/Page.tsx';
import { Table } from '../../ui/Table.tsx';
import { Time } from '../../ui/Time.tsx';

/** Shown only when there is something to show. */
export function Undelivered(): ReactNode {
  const list = useList<Delivery>('/deliveries?status=failed&limit=10');
  const channels = useChannelChoices();
  const retry = useAction((id: string) => request('POST', path`/deliveries/${id}/retry`));
  return (
    Boolean(list.data?.length) && (
      <Section title="Messages that were not delivered">
        <Table
          list={list}
          rowKey={({ id }) => id}
          empty={null}
          columns={{
            When: ({ createdAt }) => <Time at={createdAt} />,
            To: ({ platform, channel }) =>
              channels?.find(({ value }) => value === `${platform}:${channel}`)?.label ?? `${platform}:${channel}`,
            Cause: ({ error }) => error,
            Run: ({ runId }) => runId && <Link href={path`/runs/${runId}`}>Trace</Link>,
          }}
          actions={({ id }) => (
            <Button look="quiet" icon={RotateCcw} onClick={() => retry.mutate(id)}>
              Send again
            </Button>
          )}
        />
      </Section>
    )
  );
}
