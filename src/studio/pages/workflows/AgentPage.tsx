import { useMutation } from '@tanstack/react-query';
import { Rocket, Workflow } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { Link, Redirect, useLocation } from 'wouter';
import type { JsonObject } from '../../../support/json.ts';
import { path, request } from '../../api/client.ts';
import { useGet } from '../../api/queries.ts';
import { useCatalog } from '../../api/resources.ts';
import type { SavedWorkflow } from '../../api/types.ts';
import { asWorkflow } from '../../editor/edits.ts';
import { Form } from '../../forms/Form.tsx';
import type { Schema } from '../../forms/schema.ts';
import { COMMON } from '../../forms/variables.ts';
import { ChatPanel, useTestThread } from '../../run/ChatPanel.tsx';
import { Button } from '../../ui/Button.tsx';
import { TextField } from '../../ui/inputs.tsx';
import { BackLink, useTitle } from '../../ui/Page.tsx';
import { ErrorNotice, Loaded } from '../../ui/states.tsx';
import { toast } from '../../ui/toast.tsx';
import { useFreeSlug } from './NewWorkflowDialog.tsx';

/** A single agent, published from one form. */
export default function AgentPage({ slug }: { slug?: string }): ReactNode {
  const query = useGet<SavedWorkflow>(path`/workflows/${slug ?? ''}`, { enabled: Boolean(slug) });
  if (!slug) return <AgentForm />;
  // The form would replace a graph with a lone agent.
  return (
    <Loaded query={query}>
      {(saved) =>
        saved.kind === 'single' ? <AgentForm saved={saved} /> : <Redirect replace to={path`/workflows/${slug}`} />
      }
    </Loaded>
  );
}

function AgentForm({ saved }: { saved?: SavedWorkflow }): ReactNode {
  const [, navigate] = useLocation();
  const catalog = useCatalog();
  const [name, setName] = useState(saved?.name ?? '');
  const [edited, setEdited] = useState<JsonObject>();
  const config = edited ?? (saved && asWorkflow(saved.definition).nodes.find(({ type }) => type === 'agent')?.config);
  const freeSlug = useFreeSlug(name || 'agent');
  const slug = saved?.slug ?? freeSlug;
  const title = saved?.name ?? 'New agent';
  useTitle(title);
  const publish = useMutation({
    mutationFn: () =>
      request('PUT', path`/agents/${slug}?baseVersion=${saved?.version ?? 0}`, {
        ...config,
        name: name || undefined,
        description: saved?.description ?? undefined,
      }),
    onSuccess() {
      toast('The agent is live.');
      navigate(path`/agents/${slug}`);
    },
  });
  return (
    <>
      <header className="toolbar">
        <BackLink to="/workflows" label="All workflows" />
        <h1 className="clip">{title}</h1>
        {saved?.publishedVersion && <span className="badge good">Version {saved.publishedVersion} is live</span>}
        <span className="grow" />
        {saved && (
          <Link className="button" href={path`/workflows/${slug}`}>
            <Workflow />
            Open as a graph
          </Link>
        )}
        <Button look="primary" icon={Rocket} busy={publish.isPending} onClick={() => publish.mutate()}>
          Publish
        </Button>
      </header>
      <div className="workspace">
        <div className="panel-body">
          <div className="card stack sheet">
            <ErrorNotice error={publish.error} />
            <TextField
              label="Name"
              placeholder="Support agent"
              hint={`It is published as “${slug}”.`}
              value={name}
              onChange={setName}
            />
            <Loaded query={catalog}>
              {(types) => (
                <Form
                  schema={types.get('agent')?.config as Schema}
                  variables={COMMON}
                  value={config}
                  onChange={(next) => setEdited(next ?? {})}
                />
              )}
            </Loaded>
          </div>
        </div>
        {saved?.publishedVersion && <AgentChat slug={slug} />}
      </div>
    </>
  );
}

function AgentChat({ slug }: { slug: string }): ReactNode {
  return <ChatPanel thread={useTestThread(slug)} />;
}
