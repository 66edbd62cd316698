import type { ReactNode } from 'react';
import { useConnections } from '../../api/resources.ts';
import type { Connection } from '../../api/types.ts';
import { count, sentence } from '../../ui/format.ts';
import { Page } from '../../ui/Page.tsx';
import { Status } from '../../ui/Status.tsx';
import { Loaded, Notice } from '../../ui/states.tsx';
import { Bindings } from './Bindings.tsx';
import { Commands } from './Commands.tsx';
import { Undelivered } from './Undelivered.tsx';

const SET_UP: Record<string, ReactNode> = {
  slack: (
    <>
      Make a Slack app from the manifest that <code>threadloom slack manifest</code> prints. Put{' '}
      <code>SLACK_BOT_TOKEN</code> and <code>SLACK_APP_TOKEN</code> in <code>.env</code>, and restart.
    </>
  ),
  discord: (
    <>
      Make a bot in Discord's developer portal. Put <code>DISCORD_TOKEN</code> in <code>.env</code>, and restart; the
      log prints its invite link.
    </>
  ),
};

export function Channels(): ReactNode {
  return (
    <Page title="Channels" about="Where the bot is connected, and which workflow answers there.">
      <Loaded query={useConnections()}>
        {(connections) => (
          <>
            <div className="halves">
              {connections.map((connection) => (
                <ConnectionCard key={connection.platform} {...connection} />
              ))}
            </div>
            <Undelivered />
            <Bindings connections={connections} />
          </>
        )}
      </Loaded>
      <Commands />
    </Page>
  );
}

function ConnectionCard({ platform, state, problem, botName, channels }: Connection): ReactNode {
  return (
    <section className="card stack tight">
      <div className="row">
        <h2 className="grow">{sentence(platform)}</h2>
        <Status status={state} />
      </div>
      {problem && <Notice tone={state === 'failed' ? 'bad' : 'warn'}>{problem}</Notice>}
      <p className="muted small">
        {state === 'off' ? SET_UP[platform] : `${botName ?? 'The bot'} can see ${count(channels.length, 'channel')}.`}
        {state === 'standby' && ' Another process holds the connection.'}
      </p>
    </section>
  );
}
