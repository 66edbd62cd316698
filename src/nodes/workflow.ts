import { z } from 'zod';
import { defineNode, type Outcome, type Step } from '../engine/step.ts';
import { jsonTemplate } from '../workflow/fields.ts';
import { slugSchema } from '../workflow/format.ts';
import { NEXT } from '../workflow/node-spec.ts';

export const workflowConfig = z.strictObject({
  workflow: slugSchema.meta({ description: 'The slug of a published workflow', widget: 'workflow' }),
  input: jsonTemplate('Its input. Default: {{lastOutput}}, or the arguments where it is a tool').optional(),
});

export async function callWorkflow(config: z.infer<typeof workflowConfig>, step: Step): Promise<Outcome> {
  const input = config.input === undefined ? (step.scope('args') ?? step.lastOutput) : step.render(config.input);
  step.setInput(input);
  return { output: await step.callWorkflow(config.workflow, input) };
}

export const workflowNode = defineNode({
  type: 'workflow',
  title: 'Call workflow',
  description: 'Runs another published workflow inside this run, approvals included.',
  category: 'flow',
  config: workflowConfig,
  ports: [NEXT],
  result: "that workflow's output",
  run: callWorkflow,
});
