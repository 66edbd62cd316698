import { z } from 'zod';
import { defineNode } from '../engine/step.ts';
import { generate, modelFields } from '../models/generate.ts';
import { checkSchema } from '../models/json-schema.ts';
import { template } from '../workflow/fields.ts';
import { NEXT } from '../workflow/node-spec.ts';

export const llmNode = defineNode({
  type: 'llm',
  title: 'Model call',
  description: 'Asks a language model once. It has no tools and no memory.',
  category: 'ai',
  config: z.strictObject({
    prompt: template('What the model is asked.', { widget: 'textarea' }).default('{{lastOutput}}'),
    system: template('Standing instructions for the model.', { widget: 'textarea' }).optional(),
    ...modelFields,
  }),
  ports: [NEXT],
  result: 'the text, or the object that `outputSchema` describes',
  check: (config) => checkSchema(config.outputSchema, ['outputSchema']),
  async run(config, step) {
    const prompt = step.text(config.prompt);
    const system = config.system && step.text(config.system);
    step.setInput({
      model: config.model && step.text(config.model),
      system,
      prompt,
      outputSchema: config.outputSchema,
    });
    const { value } = await generate(step, config, {
      system,
      messages: [{ role: 'user', text: prompt }],
      preview: step.streams ? (text) => step.preview(text) : undefined,
    });
    return { output: value };
  },
});
