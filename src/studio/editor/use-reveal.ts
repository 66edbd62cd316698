import { useReactFlow } from '@xyflow/react';
import { type RefObject, useEffect, useRef } from 'react';
import { sizeOf } from '../graph/node-look.tsx';
import { useEditor, useEditorStore } from './store.ts';

const MARGIN = 24;

/** How far a span has to move to lie inside `0..room`. */
function shift(start: number, length: number, room: number): number {
  return start < 0 ? MARGIN - start : start + length > room ? room - MARGIN - start - length : 0;
}

/**
 * Pans to a newly selected node that is out of sight, as when it was just added or its panel covers it. With nothing
 * selected, it follows `busy`, the node at which a test run stands.
 */
export function useReveal(busy: string | undefined): RefObject<HTMLElement | null> {
  const frame = useRef<HTMLElement>(null);
  const store = useEditorStore();
  const flow = useReactFlow();
  const id = useEditor(({ selected }) =>
    selected.size === 1 ? [...selected][0] : selected.size === 0 ? busy : undefined,
  );
  useEffect(() => {
    const { workflow, catalog } = store.getState();
    const node = workflow.nodes.find((candidate) => candidate.id === id);
    if (!node?.position || !frame.current || frame.current.querySelector('.react-flow__selection')) return;
    const { width, height } = sizeOf(node, catalog.get(node.type));
    const { x, y, zoom } = flow.getViewport();
    const dx = shift(node.position.x * zoom + x, width * zoom, frame.current.clientWidth);
    const dy = shift(node.position.y * zoom + y, height * zoom, frame.current.clientHeight);
    if (dx || dy) void flow.setViewport({ x: x + dx, y: y + dy, zoom });
  }, [id, store, flow]);
  return frame;
}
