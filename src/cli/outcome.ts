import type { Run } from '../runs/run.ts';
import type { Json } from '../support/json.ts';
import { printable } from './terminal.ts';

/** Typed text, or the JSON object or list that it spells. */
export function typedInput(text: string): Json {
  try {
    return /^[[{]/.test(text) ? JSON.parse(text) : text;
  } catch {
    return text;
  }
}

export function describeStop({ id, status, error }: Run): string {
  if (status === 'waiting')
    return `Run ${id} waits for a decision. Make it in the studio, or by POST /api/approvals/:id.`;
  if (!error) return `Run ${id} was ${status}.`;
  return printable(`Run ${id} failed${error.nodeId ? ` at "${error.nodeId}"` : ''}: ${error.message}`);
}
