import type { RunError, StepRecord } from '../engine/types.ts';
import { Refusal } from '../support/errors.ts';
import { suggest } from '../workflow/suggest.ts';

const isInside = (step: StepRecord, outer: StepRecord): boolean => step.key.startsWith(`${outer.key}/`);

/** The steps that never finished, and the failure that ended the run with the steps that it came out through. */
function stoppedSteps(steps: StepRecord[], error: RunError | null): Set<StepRecord> {
  const stopped = new Map<string, StepRecord>();
  for (const step of steps) {
    const fatal = step.error && !step.port && error?.message.endsWith(step.error.message);
    const unfinished = step.status === 'running' || step.status === 'waiting';
    if ((fatal || unfinished) && (!step.parent || stopped.has(step.parent))) stopped.set(step.key, step);
  }
  return new Set(stopped.values());
}

function findStep(steps: StepRecord[], stopped: Set<StepRecord>, name: string): StepRecord {
  const visits = steps.filter((step) => step.key === name || (step.kind === 'node' && step.nodeId === name));
  const found = visits.find((step) => stopped.has(step)) ?? visits[0];
  if (found) return found;
  const ran = [...new Set(steps.map(({ nodeId }) => nodeId))];
  throw new Refusal('invalid', `The run has no step "${name}". ${suggest(name, ran)}`);
}

/**
 * The journal that a retry starts with. Finished steps are kept, up to `fromStep` (a node's id or a step's key) or
 * else all of them. A step that contains kept ones is opened again, so an agent goes on from its last good turn.
 */
export function reusableSteps(steps: StepRecord[], error: RunError | null, fromStep?: string): StepRecord[] {
  const stopped = stoppedSteps(steps, error);
  const from = fromStep === undefined ? undefined : findStep(steps, stopped, fromStep);
  const earlier = from && !stopped.has(from) ? steps.slice(0, steps.indexOf(from)) : steps;
  const kept = earlier.filter((step) => !from || (step !== from && !isInside(step, from)));
  const parents = new Set(kept.map(({ parent }) => parent));

  return kept.flatMap((step): StepRecord[] => {
    const finished = step.status === 'completed' || step.status === 'failed';
    if (finished && !stopped.has(step) && !(from && isInside(from, step)))
      return [{ ...step, usage: undefined, previewed: undefined, reused: true }];
    const { key, parent, kind, nodeId, type, pass, memo, startedAt } = step;
    return parents.has(key)
      ? [{ key, parent, kind, nodeId, type, pass, memo, startedAt, status: 'running', attempts: 0 }]
      : [];
  });
}
