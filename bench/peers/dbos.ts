import { DBOS } from '@dbos-inc/dbos-sdk';
import { type State, serve, WORKLOADS } from './workloads.ts';

// At its default of one second, the queue's polling would be all that is measured.
const POLL_MS = 10;
const queued = process.env.QUEUED === 'yes';

const workflows = new Map(
  Object.entries(WORKLOADS).map(([name, steps]) => {
    async function body(input: State): Promise<State> {
      let state = input;
      for (const [n, step] of steps.entries())
        state = await DBOS.runStep(async () => step(state), { name: `step${n}` });
      return state;
    }
    return [name, DBOS.registerWorkflow(body, { name })];
  }),
);

DBOS.setConfig({
  name: 'bench',
  systemDatabaseUrl: process.env.DATABASE_URL,
  enableOTLP: false,
  runAdminServer: false,
  logLevel: 'warn',
});
await DBOS.launch();
if (queued) await DBOS.registerQueue('bench', { minPollingIntervalMs: POLL_MS });

serve(async (name, input) => {
  const workflow = workflows.get(name) as (input: State) => Promise<State>;
  if (!queued) return workflow(input);
  return (await DBOS.startWorkflow(workflow, { queueName: 'bench' })(input)).getResult({ pollingIntervalMs: POLL_MS });
});
