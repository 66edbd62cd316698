import { CircleAlert, CircleCheck, Info, LoaderCircle, type LucideIcon, TriangleAlert } from 'lucide-react';
import type { ReactNode } from 'react';
import { ApiError } from '../api/client.ts';
import { Button } from './Button.tsx';

export type Tone = 'good' | 'bad' | 'warn' | 'info';
export const TONE_ICONS = { good: CircleCheck, bad: CircleAlert, warn: TriangleAlert, info: Info };

export function Notice({ tone, children }: { tone: Tone; children: ReactNode }): ReactNode {
  const Icon = TONE_ICONS[tone];
  return (
    <div className={`notice ${tone}`} role={tone === 'bad' ? 'alert' : undefined}>
      <Icon />
      <div className="grow stack tight">{children}</div>
    </div>
  );
}

export function ErrorNotice({ error }: { error: Error | null | undefined }): ReactNode {
  if (!error) return null;
  const lines = error instanceof ApiError ? error.details : [];
  return (
    <Notice tone="bad">
      <p className="text">{error.message}</p>
      {lines.map((line) => (
        <p key={line} className="small">
          {line}
        </p>
      ))}
    </Notice>
  );
}

export function Empty({
  icon: Icon,
  title,
  children,
  action,
}: {
  icon: LucideIcon;
  title: string;
  children?: ReactNode;
  action?: ReactNode;
}): ReactNode {
  return (
    <div className="empty">
      <span className="tile">
        <Icon />
      </span>
      <strong>{title}</strong>
      {children && <p>{children}</p>}
      {action}
    </div>
  );
}

export function Loading(): ReactNode {
  return (
    <div className="empty muted" role="status" aria-label="Loading">
      <LoaderCircle className="spin" />
    </div>
  );
}

type Query<Data> = { data: Data | undefined; error: Error | null; refetch(): unknown };

/** Shows a query's data, or that it is loading, or why it failed. */
export function Loaded<Data>({ query, children }: { query: Query<Data>; children(data: Data): ReactNode }): ReactNode {
  if (query.data !== undefined) return children(query.data);
  if (!query.error) return <Loading />;
  const missing = query.error instanceof ApiError && query.error.status === 404;
  return (
    <Empty
      icon={CircleAlert}
      title={missing ? 'Not found' : 'This could not be loaded'}
      action={!missing && <Button onClick={() => query.refetch()}>Try again</Button>}
    >
      {query.error.message}
    </Empty>
  );
}
