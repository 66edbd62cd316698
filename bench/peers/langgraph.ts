import { randomUUID } from 'node:crypto';
import { Annotation, START, StateGraph } from '@langchain/langgraph';
import { PostgresSaver } from '@langchain/langgraph-checkpoint-postgres';
import { type State, serve, WORKLOADS } from './workloads.ts';

const checkpointer = PostgresSaver.fromConnString(process.env.DATABASE_URL ?? '');
await checkpointer.setup();

const channels = Annotation.Root({ state: Annotation<State>() });
const graphs = Object.fromEntries(
  Object.entries(WORKLOADS).map(([name, steps]) => {
    const nodes = steps.map((step, n) => [
      `step${n}`,
      async ({ state }: { state: State }) => ({ state: await step(state) }),
    ]);
    return [name, new StateGraph(channels).addSequence(nodes).addEdge(START, 'step0').compile({ checkpointer })];
  }),
);

// `sync` is the mode that stores each step before the next begins.
serve(
  async (name, state) =>
    (
      await graphs[name].invoke(
        { state },
        { configurable: { thread_id: randomUUID() }, durability: 'sync', recursionLimit: 100 },
      )
    ).state,
);
