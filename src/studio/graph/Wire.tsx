import {
  BaseEdge,
  type Edge,
  EdgeLabelRenderer,
  type EdgeProps,
  getBezierPath,
  getSmoothStepPath,
} from '@xyflow/react';
import { createContext, memo, type ReactNode, useContext } from 'react';

/** `lane` is the height at which the edge runs if it has to go back, as a loop's does. */
export type WireEdge = Edge<{ label?: string; lane?: number }>;

/** Lets the editor put its own controls in the place of an edge's label. */
export const WireControls = createContext<
  ((edge: { id: string; label: string; selected: boolean }) => ReactNode) | null
>(null);

function route(edge: EdgeProps<WireEdge>): [string, number, number, ...number[]] {
  const { sourceX, sourceY, targetX, targetY, sourcePosition, targetPosition } = edge;
  const ends = { sourceX, sourceY, targetX, targetY, sourcePosition, targetPosition };
  if (targetX > sourceX - 24) return getBezierPath(ends);
  return getSmoothStepPath({ ...ends, centerY: edge.data?.lane, borderRadius: 14, offset: 22 });
}

export const Wire = memo(function Wire(edge: EdgeProps<WireEdge>): ReactNode {
  const [path, x, y] = route(edge);
  const label = edge.data?.label ?? '';
  const controls = useContext(WireControls)?.({ id: edge.id, label, selected: Boolean(edge.selected) });
  return (
    <>
      <BaseEdge path={path} markerEnd={edge.markerEnd} interactionWidth={24} />
      {(controls || label) && (
        <EdgeLabelRenderer>
          <div
            className="wire-label nodrag nopan"
            style={{ transform: `translate(-50%, -50%) translate(${x}px, ${y}px)` }}
          >
            {controls || <span className="clip">{label}</span>}
          </div>
        </EdgeLabelRenderer>
      )}
    </>
  );
});
