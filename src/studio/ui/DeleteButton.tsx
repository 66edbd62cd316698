import { Trash2 } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { IconButton } from './Button.tsx';
import { FormDialog } from './Dialog.tsx';

type Props = { what: string; consequence: string; onDelete(): Promise<unknown> };

export function DeleteButton({ what, consequence, onDelete }: Props): ReactNode {
  const [asking, setAsking] = useState(false);
  return (
    <>
      <IconButton icon={Trash2} label={`Delete ${what}`} onClick={() => setAsking(true)} />
      {asking && (
        <FormDialog
          title={`Delete ${what}?`}
          action="Delete"
          danger
          onSubmit={onDelete}
          onClose={() => setAsking(false)}
        >
          <p>{consequence}</p>
        </FormDialog>
      )}
    </>
  );
}
