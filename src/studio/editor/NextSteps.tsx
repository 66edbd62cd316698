import { memo, type ReactNode } from 'react';
import { useShallow } from 'zustand/shallow';
import { nodeTitle, portFinder, portsOf, type WorkflowNode } from '../graph/workflow.ts';
import { sentence } from '../ui/format.ts';
import { SelectField } from '../ui/inputs.tsx';
import { connect } from './edits.ts';
import { useEditor, useEditorStore } from './store.ts';

const canBeEntered = ({ type }: WorkflowNode): boolean => type !== 'note' && type !== 'start';

/** The keyboard's way to draw an edge. Its lists are as long as the graph, so it is drawn only when they change. */
export const NextSteps = memo(function NextSteps({ from, type }: { from: string; type: string }): ReactNode {
  const { workflow, catalog, edit } = useEditorStore().getState();
  const edges = useEditor((state) => state.workflow.edges);
  const labels = useEditor(
    useShallow((state) =>
      state.workflow.nodes.filter(canBeEntered).map((node) => `${nodeTitle(node, catalog)} (${node.id})`),
    ),
  );
  const options = workflow.nodes
    .filter(canBeEntered)
    .map(({ id }, index) => ({ value: id, label: labels[index] ?? id }));
  const ports = portsOf(catalog.get(type));
  const portOf = portFinder(workflow, catalog);
  return (
    ports.length > 0 && (
      <section className="stack tight divided next-steps">
        <h3>Then go to</h3>
        {ports.map((port) => (
          <SelectField
            key={port}
            label={port === 'error' ? 'On error' : sentence(port)}
            none={port === 'error' ? 'Fail the run' : 'Finish'}
            options={options}
            value={edges.find((edge) => edge.from === from && portOf(edge) === port)?.to ?? ''}
            onChange={(to) => edit((now) => connect(now, catalog, { from, port }, to))}
          />
        ))}
      </section>
    )
  );
});
