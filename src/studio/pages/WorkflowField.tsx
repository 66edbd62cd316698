import type { ReactNode } from 'react';
import { usePublishedChoices } from '../api/choices.ts';
import { SelectField } from '../ui/inputs.tsx';

export function WorkflowField(props: { value: string; onChange(slug: string): void }): ReactNode {
  return (
    <SelectField
      label="Workflow"
      required
      none="Choose…"
      hint="Only published workflows are listed."
      options={usePublishedChoices()}
      {...props}
    />
  );
}
