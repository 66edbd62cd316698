import { once } from 'node:events';
import { createServer, request } from 'node:http';
import type { AddressInfo } from 'node:net';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { createStorage } from '../support/database.ts';
import { startModelServer } from '../support/model-server.ts';
import { startProcess } from '../support/process.ts';
import { onServer, serverUrl } from '../support/server-database.ts';
import { startSlack } from '../support/slack/index.ts';
import { agent, chain, chatIn, ECHO, gate } from './scene.ts';

// As when a process freezes in mid-request: the request reaches Slack only after a peer has finished the delivery.
describe.runIf(serverUrl)('a request that arrives after its delivery was taken over', () => {
  let storage, slack, model, link, processes, alice, held;
  const { mention, card, texts, expectTexts, nextMessage } = chatIn(() => slack);

  beforeAll(async () => {
    [storage, slack, model] = await Promise.all([
      createStorage(),
      startSlack({ rateLimits: false }),
      startModelServer(),
    ]);
    link = createServer(async (incoming, response) => {
      const { url, method, headers } = incoming;
      const late = url.endsWith(held?.method) ? held : undefined;
      if (late) {
        held = undefined;
        await onServer('update deliveries set owner = null', storage.databaseUrl);
        late.begun.open();
        await late.release.opened;
      }
      const onward = request(new URL(url, slack.env.SLACK_API_URL), { method, headers }, (answer) => {
        late?.landed.open();
        answer.pipe(response.writeHead(answer.statusCode, answer.headers));
      });
      incoming.pipe(onward.on('error', () => response.destroy()));
    });
    await once(link.listen(0, '127.0.0.1'), 'listening');
    const SLACK_API_URL = `http://127.0.0.1:${(link.address() as AddressInfo).port}/api/`;
    const env = { ...storage.env, ...model.env, ...slack.env, SLACK_API_URL };
    processes = await Promise.all([startProcess(env), startProcess(env)]);
    alice = slack.addUser('alice');
    await slack.connected();
  });
  afterAll(async () => {
    await Promise.all(processes.map((one) => one.kill()));
    link.close().closeAllConnections();
    await Promise.all([slack.close(), model.close(), storage.remove()]);
  });

  function holdNext(method: string) {
    const late = { method, begun: gate(), release: gate(), landed: gate() };
    held = late;
    return {
      begun: late.begun.opened,
      arrive() {
        late.release.open();
        return late.landed.opened;
      },
    };
  }

  async function say(definition: object) {
    const channel = slack.addChannel('room');
    await processes[0].put(`/api/bindings/slack/${channel.channel}`, {
      workflow: await processes[0].publish(definition),
    });
    return mention(alice, channel, 'x');
  }

  test('a second copy of a post is removed', async () => {
    const late = holdNext('chat.postMessage');
    const thread = await say(ECHO);
    await expectTexts(thread, ['echo x']);
    await late.arrive();
    await expectTexts(thread, ['echo x']);
  });

  test('a second copy is removed although its answer was lost', async () => {
    const late = holdNext('chat.postMessage');
    const thread = await say(ECHO);
    await expectTexts(thread, ['echo x']);
    slack.failPosts(thread, { kind: 'error_after_accepting' });
    await late.arrive();
    expect(texts(thread)).toEqual(['echo x', 'echo x']);
    await expectTexts(thread, ['echo x']);
  });

  test('a decided card does not go back to asking', async () => {
    const config = { message: 'Go?', approvers: ['anyone'], quorum: 2 };
    const thread = await say(chain({ type: 'approval', config }));
    const asked = await card(thread);
    const buttons = () => slack.botMessages(thread)[0].buttons;
    const late = holdNext('chat.update');
    await slack.click(slack.addUser('bob'), asked, 'Approve');
    await late.begun;
    await slack.click(slack.addUser('carol'), asked, 'Approve');
    await expect.poll(buttons).toEqual([]);
    await late.arrive();
    await expect.poll(buttons).toEqual([]);
  });

  test('a finished answer does not go back to its preview', async () => {
    const [second, third] = [gate(), gate()];
    // A text with an address is previewed by edits.
    const text = ['See https://example.com first, ', 'then more, ', 'and the end.'];
    model.script({ text, afterPiece: (n) => [second, third][n]?.opened });
    const thread = await say(agent());
    await nextMessage(thread, 'first');
    const late = holdNext('chat.update');
    second.open();
    await late.begun;
    third.open();
    await nextMessage(thread, 'the end');
    await late.arrive();
    await expect.poll(() => texts(thread)).toEqual([expect.stringContaining('the end')]);
  });
});
