import { Mastra } from '@mastra/core';
import { createStep, createWorkflow } from '@mastra/core/workflows';
import { PostgresStore } from '@mastra/pg';
import { z } from 'zod';
import { serve, WORKLOADS } from './workloads.ts';

const schemas = { inputSchema: z.any(), outputSchema: z.any() };
const workflows = Object.fromEntries(
  Object.entries(WORKLOADS).map(([id, steps]) => {
    const workflow = createWorkflow({ id, ...schemas });
    for (const [n, step] of steps.entries())
      workflow.then(createStep({ id: `step${n}`, ...schemas, execute: async ({ inputData }) => step(inputData) }));
    return [id, workflow.commit()];
  }),
);

const storage = new PostgresStore({ id: 'bench', connectionString: process.env.DATABASE_URL });
const mastra = new Mastra({ workflows, storage, logger: false });
await storage.init();

serve(async (name, inputData) => (await (await mastra.getWorkflow(name).createRun()).start({ inputData })).result);
