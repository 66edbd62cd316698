import { useMutation, useQuery } from '@tanstack/react-query';
import { MessagesSquare, RotateCcw } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import type { Json } from '../../support/json.ts';
import { path, request, withQuery } from '../api/client.ts';
import { type List, useList } from '../api/queries.ts';
import type { Run, RunSummary } from '../api/types.ts';
import { randomId } from '../editor/backup.ts';
import { IconButton } from '../ui/Button.tsx';
import { Panel } from '../ui/Page.tsx';
import { Empty } from '../ui/states.tsx';
import { More } from '../ui/Table.tsx';
import { Composer } from './Composer.tsx';
import { Exchange } from './Exchange.tsx';
import { StopButton } from './StopButton.tsx';
import { runQuery } from './use-run.ts';

export type TestThread = { slug: string; id: string; runs: List<RunSummary>; latest: Run | undefined; restart(): void };

/** The conversation in which this tab tries a workflow. It outlasts a visit to a trace, and a reload. */
export function useTestThread(slug: string): TestThread {
  const key = `thread:${slug}`;
  const fresh = (): string => {
    const id = `studio:${slug}:${randomId()}`;
    sessionStorage.setItem(key, id);
    return id;
  };
  const [id, setId] = useState(() => sessionStorage.getItem(key) ?? fresh());
  const runs = useList<RunSummary>(withQuery('/runs', { threadId: id, limit: 20 }));
  return { slug, id, runs, latest: useQuery(runQuery(runs.data?.[0]?.id)).data, restart: () => setId(fresh()) };
}

type Props = {
  thread: TestThread;
  inputs?: Json;
  /** Given where the working copy is run: it resolves once that is saved. */
  saveDraft?(): Promise<void>;
  onClose?(): void;
};

export function ChatPanel({ thread, inputs, saveDraft, onClose }: Props): ReactNode {
  const send = useMutation({
    async mutationFn(input: Json) {
      await saveDraft?.();
      await request('POST', path`/workflows/${thread.slug}/runs`, {
        input,
        threadId: thread.id,
        draft: saveDraft && true,
      });
    },
  });
  const runs = thread.runs.data?.toReversed();
  return (
    <Panel
      title="Test chat"
      onClose={onClose}
      actions={<IconButton icon={RotateCcw} label="New conversation" onClick={thread.restart} />}
    >
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, so the keyboard must reach it */}
      <div className="chat-log" role="log" aria-label="Conversation" tabIndex={0}>
        {runs?.length === 0 ? (
          <Empty icon={MessagesSquare} title={saveDraft ? 'Try the draft' : 'Try the agent'}>
            It runs for real, with its model calls and requests, and answers here.
          </Empty>
        ) : (
          <div className="conversation">
            <More list={thread.runs} />
            {runs?.map((run) => (
              <Exchange key={run.id} runId={run.id} />
            ))}
          </div>
        )}
      </div>
      <Composer inputs={inputs} busy={send.isPending} error={send.error} onSend={send.mutateAsync}>
        {thread.latest && <StopButton run={thread.latest} />}
      </Composer>
    </Panel>
  );
}
