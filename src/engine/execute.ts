import { Execution, type ExecutionOptions, StepFailure } from './execution.ts';
import { finalText } from './final-post.ts';
import { Frame } from './frame.ts';
import type { Strand } from './strand.ts';
import type { Ending } from './types.ts';
import { walk } from './walk.ts';

export interface Running {
  /** The committed ending, or undefined where the run was lost or abandoned. */
  done: Promise<Ending | undefined>;
  /** Stops at once, aborting calls in flight and committing nothing more. */
  abandon(): void;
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
      const text = finalText(output, execution.previewId ? undefined : execution.lastPost);
      if (text) execution.post({ text, mentions });
      execution.end({ status: 'completed', output });
    })
    .catch((thrown) => {
      const { class: errorClass, message } = execution.explain(thrown);
      const nodeId = thrown instanceof StepFailure ? thrown.nodeId : null;
      execution.end({ status: 'failed', error: { class: errorClass, message, nodeId } });
    });

  return { done: execution.done, abandon: () => execution.abandon() };
}
