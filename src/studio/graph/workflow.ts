import type { Json, JsonObject } from '../../support/json.ts';
import type { NodeType } from '../api/types.ts';

export type Point = { x: number; y: number };
export type WorkflowNode = {
  id: string;
  type: string;
  name?: string;
  position?: Point;
  config?: JsonObject;
  retry?: Json;
};
export type WorkflowEdge = { from: string; port?: string; to: string; label?: string };
/** A workflow file while it is being drawn. Its configs may be anything; the server says what is wrong with them. */
export type Workflow = {
  name: string;
  description?: string;
  settings?: JsonObject;
  nodes: WorkflowNode[];
  edges: WorkflowEdge[];
};
export type Catalog = ReadonlyMap<string, NodeType>;
/** Where an edge leaves. */
export type Outlet = { from: string; port: string };

/** A node's ports, `error` last. */
export function portsOf(type: NodeType | undefined): string[] {
  return type?.ports ?? [];
}

/** The ports by which a node leaves when it succeeds. */
export function ordinaryPorts(type: NodeType | undefined): string[] {
  return portsOf(type).filter((port) => port !== 'error');
}

/** Gives the port by which an edge leaves, also where the file leaves it out. */
export function portFinder({ nodes }: Workflow, catalog: Catalog): (edge: WorkflowEdge) => string {
  const types = new Map(nodes.map((node) => [node.id, node.type]));
  return (edge) => edge.port ?? catalog.get(types.get(edge.from) ?? '')?.ports[0] ?? 'next';
}

export function edgeId({ from, port, to }: WorkflowEdge): string {
  return [from, port ?? '', to].join('>');
}

export function nodeTitle(node: WorkflowNode, catalog: Catalog): string {
  return node.name || catalog.get(node.type)?.title || node.type;
}
