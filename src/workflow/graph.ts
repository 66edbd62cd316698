import type { FileEdge, FileNode, WorkflowFile } from './format.ts';
import { ERROR, type NodeSpec } from './node-spec.ts';
import { solePlaceholder } from './template.ts';

export interface GraphNode<Spec extends NodeSpec = NodeSpec> extends Omit<FileNode, 'config'> {
  /** The node's place in the file. */
  index: number;
  spec: Spec;
  /** Parsed, with its defaults. */
  config: unknown;
  next: Map<string, GraphNode<Spec>>;
  /** For a loop, the nodes that only a pass can reach. */
  body?: Set<GraphNode<Spec>>;
}

export interface Graph<Spec extends NodeSpec = NodeSpec> {
  file: WorkflowFile;
  nodes: Map<string, GraphNode<Spec>>;
  start: GraphNode<Spec>;
}

export function portsOf(spec: NodeSpec): string[] {
  return spec.canFail === false || spec.ports.length === 0 ? [...spec.ports] : [...spec.ports, ERROR];
}

export function portOf(edge: FileEdge, spec: NodeSpec): string | undefined {
  return edge.port ?? (spec.ports.length === 1 ? spec.ports[0] : undefined);
}

/** The nodes that can be reached from `from` without passing `avoiding`. */
export function reachable<Spec extends NodeSpec>(
  from: GraphNode<Spec>[],
  avoiding?: GraphNode<Spec>,
): Set<GraphNode<Spec>> {
  const seen = new Set(from.filter((node) => node !== avoiding));
  for (const node of seen) for (const next of node.next.values()) if (next !== avoiding) seen.add(next);
  return seen;
}

export function findLoopBodies<Spec extends NodeSpec>({ nodes, start }: Graph<Spec>): void {
  for (const loop of nodes.values()) {
    const first = loop.next.get(loop.spec.loopPort ?? '');
    if (!first) continue;
    const exits = [...loop.next].filter(([port]) => port !== loop.spec.loopPort).map(([, node]) => node);
    const outside = reachable([start, ...exits], loop);
    loop.body = new Set([...reachable([first], loop)].filter((node) => !outside.has(node)));
  }
}

/** Whether the node's result is the next thing that the user sees, with nothing in between that could change it. */
export function isShownAsItIs(node: GraphNode): boolean {
  if (node.spec.ports.length !== 1) return false;
  const next = node.next.get(node.spec.ports[0] as string);
  if (!next) return true;
  const [shown, fallback] = solePlaceholder(next.spec.shows?.(next.config))?.alternatives ?? [];
  return (
    !!shown && !fallback && 'root' in shown && shown.fields.length === 0 && ['lastOutput', node.id].includes(shown.root)
  );
}
