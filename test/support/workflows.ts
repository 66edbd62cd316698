type Node = { id: string; type: string; config?: object; retry?: object; port?: string };

/** `start`, then the nodes one after another, each left by its `port`. */
export function chain(nodes: Node[], more: { settings?: object; inputs?: object[] } = {}) {
  const all: Node[] = [{ id: 'start', type: 'start', config: more.inputs && { inputs: more.inputs } }, ...nodes];
  return {
    name: 'Test',
    settings: more.settings,
    nodes: all.map(({ port: _, ...node }) => node),
    edges: nodes.map((node, n) => ({ from: all[n].id, port: all[n].port, to: node.id })),
  };
}

/** Nodes by id as `[type, config, retry]`, and edges written `a > b` or `a.port > b`. `start` is added. */
export function graph(nodes: Record<string, [string, object?, object?]>, edges: string[], settings?: object) {
  return {
    name: 'Test',
    settings,
    nodes: Object.entries({ start: ['start'], ...nodes }).map(([id, [type, config, retry]]) => ({
      id,
      type,
      config,
      retry,
    })),
    edges: edges.flatMap((line) => {
      const stops = line.split('>').map((stop) => stop.trim().split('.'));
      return stops.slice(1).map(([to], n) => ({ from: stops[n][0], port: stops[n][1], to }));
    }),
  };
}
