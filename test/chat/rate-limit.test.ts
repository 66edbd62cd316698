import { expect, onTestFinished, test } from 'vitest';
import { createStorage } from '../support/database.ts';
import { startProcess } from '../support/process.ts';
import { serverUrl } from '../support/server-database.ts';
import { startSlack } from '../support/slack/index.ts';
import { chatIn, ECHO } from './scene.ts';

test.runIf(serverUrl)("a person's messages count together, whichever process Slack sends them to", async () => {
  const [storage, slack] = await Promise.all([createStorage(), startSlack({ mode: 'http', rateLimits: false })]);
  const env = { ...storage.env, ...slack.env };
  const processes = [await startProcess(env), await startProcess(env)];
  onTestFinished(async () => {
    await Promise.all(processes.map((one) => one.kill()));
    await Promise.all([slack.close(), storage.remove()]);
  });
  const { mention, expectTexts } = chatIn(() => slack);
  const [alice, channel] = [slack.addUser('alice'), slack.addChannel('room')];
  const workflow = await processes[0].publish(ECHO);
  await processes[0].put(`/api/bindings/slack/${channel.channel}`, { workflow, messagesPerMinute: 2 });
  for (const [n, reply] of ['echo 0', 'echo 1', expect.stringContaining('2 a minute')].entries()) {
    slack.deliverTo(processes[n % 2].url());
    await expectTexts(await mention(alice, channel, `${n}`), [reply]);
  }
});
