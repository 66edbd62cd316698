import { isObject, type Json, toText } from '../support/json.ts';
import { isEmpty } from '../workflow/condition.ts';
import { Execution, type ExecutionOptions, StepFailure } from './execution.ts';
import { Frame } from './frame.ts';
import type { Strand } from './strand.ts';
import type { Ending, Post } from './types.ts';
import { walk } from './walk.ts';

export interface Running {
  /** The committed ending, or undefined where the run was lost or abandoned. */
  done: Promise<Ending | undefined>;
  /** Stops at once, aborting calls in flight and committing nothing more. */
  abandon(): void;
}

/** A value as a chat message. Objects go in a code block, where Markdown leaves them alone. */
export function asMessage(value: Json): string {
  return typeof value === 'object' && value !== null
    ? `\`\`\`json\n${JSON.stringify(value, null, 2)}\n\`\`\``
    : toText(value);
}

function wasJustPosted(output: Json, last: Post | undefined): boolean {
  return last?.text === toText(output) || (isObject(output) && !!last?.files?.some(({ id }) => id === output.id));
}

/** Walks a run from its start, taking finished steps from the journal, until it ends or has to wait. */
export function execute(options: ExecutionOptions): Running {
  const { run, program } = options;
  const execution = new Execution(options);
  const frame = new Frame(program, { prefix: '', depth: 0 }, { input: run.input, chat: run.chat });
  const strand: Strand = ({ wakeAt }) =>
    execution.end(wakeAt === undefined ? { status: 'waiting' } : { status: 'queued', wakeAt });

  walk(execution, frame, strand, program.start, run.input)
    .then(({ lastOutput: output, mentions }) => {
      // A preview needs a post to complete it, even one that repeats the post before.
      if (!isEmpty(output) && (execution.previewId || !wasJustPosted(output, execution.lastPost))) {
        execution.post({ text: asMessage(output), mentions });
      }
      execution.end({ status: 'completed', output });
    })
    .catch((thrown) => {
      const { class: errorClass, message } = execution.explain(thrown);
      const nodeId = thrown instanceof StepFailure ? thrown.nodeId : null;
      execution.end({ status: 'failed', error: { class: errorClass, message, nodeId } });
    });

  return { done: execution.done, abandon: () => execution.abandon() };
}
