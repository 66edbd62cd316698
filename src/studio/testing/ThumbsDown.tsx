import { ThumbsDown as Icon } from 'lucide-react';
import type { ReactNode } from 'react';

/** Shown where people marked the run's reply. */
export function ThumbsDown({ run }: { run: { thumbsDown: number } }): ReactNode {
  return (
    run.thumbsDown > 0 && (
      <span className="badge bad" role="img" aria-label={`${run.thumbsDown} thumbs-down`} title="Thumbs-down in chat">
        <Icon />
        {run.thumbsDown}
      </span>
    )
  );
}
