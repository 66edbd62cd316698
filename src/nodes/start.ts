import { z } from 'zod';
import { defineNode } from '../engine/step.ts';
import { toText } from '../support/json.ts';
import { checkInputs, inputSchema } from '../workflow/inputs.ts';
import { NEXT } from '../workflow/node-spec.ts';

export const startNode = defineNode({
  type: 'start',
  title: 'Start',
  description: 'Where a run begins. It may declare named inputs.',
  category: 'flow',
  config: z.strictObject({
    inputs: z
      .array(inputSchema)
      .max(25)
      .default([])
      .describe('With none, the input is the message or the JSON as it was sent'),
  }),
  ports: [NEXT],
  canFail: false,
  result: 'the input',
  check: (config) => checkInputs(config.inputs),
  run(_, step) {
    const { input, chat, threadId } = step.run;
    if (threadId)
      step.addToDialogue([{ role: 'user', text: toText(input), name: chat.user?.name, images: chat.images }]);
    return { output: input };
  },
});
