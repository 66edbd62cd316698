import { chain } from '../../test/support/workflows.ts';
import { CHAIN_LENGTH } from '../peers/workloads.ts';

/** The workloads of `peers/workloads.ts`, as Threadloom's workflows. */
export const turn = chain([
  { id: 'asked', type: 'if', config: { condition: { left: '{{input.text}}', op: 'ne', right: '' } }, port: 'if' },
  { id: 'reply', type: 'llm', config: { prompt: '{{input.text}}' } },
  { id: 'say', type: 'message', config: { text: '@{{input.user}} {{reply}}' } },
  { id: 'end', type: 'end' },
]);

export const longChain = chain([
  ...Array.from({ length: CHAIN_LENGTH }, (_, n) => ({
    id: `n${n}`,
    type: 'message',
    config: { text: `{{input.user}}:${n}` },
  })),
  { id: 'end', type: 'end' },
]);

export function toolAgent(modelUrl: string): object {
  const parameters = { type: 'object', properties: { n: { type: 'number' } }, required: ['n'] };
  const tool = {
    type: 'http',
    name: 'look_up',
    description: 'Looks it up.',
    parameters,
    config: { url: `${modelUrl}/tool?n={{args.n}}` },
  };
  return chain([{ id: 'agent', type: 'agent', config: { prompt: '{{input.text}}', tools: [tool] } }]);
}

/** What a chat bot most often is: one agent that remembers the thread. */
export const assistant = chain([{ id: 'agent', type: 'agent' }]);
export const gated = chain([
  { id: 'ok', type: 'approval', config: { message: 'Go on?' }, port: 'approve' },
  { id: 'end', type: 'end', config: { output: 'echo approved' } },
]);
