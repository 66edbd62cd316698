import { useVirtualizer } from '@tanstack/react-virtual';
import { ChevronDown, ChevronRight } from 'lucide-react';
import { type KeyboardEvent, type ReactNode, useEffect, useId, useMemo, useRef, useState } from 'react';
import type { Run } from '../api/types.ts';
import { NodeIcon } from '../graph/node-look.tsx';
import type { Catalog } from '../graph/workflow.ts';
import { duration } from '../ui/format.ts';
import { statusLook } from '../ui/Status.tsx';
import { isOpen, type Span, spanTree, stepTitle } from './steps.ts';

const ROW = 32;
type Line = { span: Span; depth: number };
type Props = {
  run: Run;
  catalog: Catalog;
  names: ReadonlyMap<string, string | undefined>;
  selected?: string;
  onSelect(key: string): void;
};

function visibleLines(spans: Span[], folded: ReadonlySet<string>, depth = 0, lines: Line[] = []): Line[] {
  for (const span of spans) {
    lines.push({ span, depth });
    if (!folded.has(span.key)) visibleLines(span.children, folded, depth + 1, lines);
  }
  return lines;
}

/** Every step on one time axis. Only the lines in view are drawn, so its cost does not grow with the run. */
export function Waterfall({ run, catalog, names, selected, onSelect }: Props): ReactNode {
  const id = useId();
  const scroller = useRef<HTMLDivElement>(null);
  const [folded, setFolded] = useState<ReadonlySet<string>>(new Set());
  const { tree, start, length } = useMemo(() => {
    const start = run.steps.reduce((first, step) => Math.min(first, Date.parse(step.startedAt)), Infinity);
    const lastSeen = run.steps.reduce(
      (last, step) => Math.max(last, Date.parse(step.startedAt) + (step.durationMs ?? 0)),
      0,
    );
    const end = isOpen(run.status) ? Math.max(Date.now(), lastSeen) : lastSeen;
    return { tree: spanTree(run.steps, end), start, length: Math.max(end - start, 1) };
  }, [run]);
  const lines = useMemo(() => visibleLines(tree, folded), [tree, folded]);
  const list = useVirtualizer({
    count: lines.length,
    getScrollElement: () => scroller.current,
    estimateSize: () => ROW,
    overscan: 8,
  });
  const at = useMemo(() => lines.findIndex(({ span }) => span.key === selected), [lines, selected]);
  useEffect(() => {
    if (at >= 0) list.scrollToIndex(at);
  }, [at, list]);

  const fold = (key: string, shut: boolean): void =>
    setFolded(new Set(shut ? [...folded, key] : [...folded].filter((other) => other !== key)));
  const onKeyDown = (event: KeyboardEvent): void => {
    const to = { ArrowDown: at + 1, ArrowUp: at - 1, Home: 0, End: lines.length - 1 }[event.key];
    if (to !== undefined) onSelect(lines[to]?.span.key ?? selected ?? '');
    else if (selected && (event.key === 'ArrowLeft' || event.key === 'ArrowRight'))
      fold(selected, event.key === 'ArrowLeft');
    else return;
    event.preventDefault();
  };
  const items = list.getVirtualItems();

  return (
    <div
      ref={scroller}
      className="waterfall"
      role="tree"
      aria-label="Steps"
      tabIndex={0}
      aria-activedescendant={items.some(({ index }) => index === at) ? `${id}-${at}` : undefined}
      onKeyDown={onKeyDown}
    >
      <div style={{ height: list.getTotalSize() }}>
        {items.map((item) => {
          const { span, depth } = lines[item.index] as Line;
          const { step } = span;
          const { status } = span;
          const { tone, icon } = statusLook(status);
          const isShut = folded.has(span.key);
          const Chevron = isShut ? ChevronRight : ChevronDown;
          return (
            // biome-ignore lint/a11y/useKeyWithClickEvents lint/a11y/useFocusableInteractive: the tree holds the focus and takes the keys
            <div
              key={span.key}
              id={`${id}-${item.index}`}
              role="treeitem"
              className={`span ${tone}`}
              aria-level={depth + 1}
              aria-selected={span.key === selected}
              aria-expanded={span.children.length > 0 ? !isShut : undefined}
              style={{ translate: `0 ${item.start}px` }}
              onClick={({ target }) =>
                (target as Element).closest('.fold') ? fold(span.key, !isShut) : onSelect(span.key)
              }
            >
              <div className="row" style={{ paddingLeft: depth * 16 }}>
                <span className="fold">{span.children.length > 0 && <Chevron />}</span>
                <NodeIcon
                  type={step ? (step.kind === 'node' ? step.type : step.kind) : 'pass'}
                  category={step?.kind === 'node' ? catalog.get(step.type)?.category : step ? 'ai' : 'flow'}
                />
                <span className="clip">{step ? stepTitle(step, names) : `Pass ${(span.pass ?? 0) + 1}`}</span>
                {step?.port && step.port !== 'next' && <span className="badge">{step.port}</span>}
                {step?.error && <span className="badge bad">{step.error.class}</span>}
                {step && step.attempts > 1 && <span className="badge warn">{step.attempts} attempts</span>}
              </div>
              <div className="track">
                <span
                  style={{
                    left: `${((span.start - start) / length) * 100}%`,
                    width: `${((span.end - span.start) / length) * 100}%`,
                  }}
                />
              </div>
              <span className="muted">{duration(span.end - span.start)}</span>
              <span className="toned row" role="img" aria-label={status}>
                {icon}
              </span>
            </div>
          );
        })}
      </div>
    </div>
  );
}
