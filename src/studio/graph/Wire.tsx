import {
  BaseEdge,
  type Edge,
  EdgeLabelRenderer,
  type EdgeProps,
  getBezierPath,
  getSmoothStepPath,
} from '@xyflow/react';
import { createContext, memo, type ReactNode, useContext } from 'react';

export type WireEdge = Edge<{ label?: string /** The lower edge of the lower of its two nodes. */; floor: number }>;

/** Lets the editor put its own controls in the place of an edge's label. */
export const WireControls = createContext<
  ((edge: { id: string; label: string; selected: boolean }) => ReactNode) | null
>(null);

function route(edge: EdgeProps<WireEdge>): [string, number, number, ...number[]] {
  const { sourceX, sourceY, targetX, targetY, sourcePosition, targetPosition } = edge;
  const ends = { sourceX, sourceY, targetX, targetY, sourcePosition, targetPosition };
  if (targetX > sourceX - 24) return getBezierPath(ends);
  // An edge that goes back, as a loop's does, passes between its nodes where there is room and else below both.
  const centerY = Math.abs(targetY - sourceY) > 190 ? undefined : (edge.data?.floor ?? sourceY) + 30;
  return getSmoothStepPath({ ...ends, centerY, borderRadius: 14, offset: 22 });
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
