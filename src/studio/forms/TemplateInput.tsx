import { lazy, type ReactNode, Suspense } from 'react';
import type { TemplateProps } from './TemplateEditor.tsx';

// CodeMirror is a third of the studio's weight, so it comes with the first field that needs it.
const TemplateEditor = lazy(() => import('./TemplateEditor.tsx'));

export function TemplateInput(props: TemplateProps): ReactNode {
  return (
    <Suspense
      fallback={
        <div className={props.multiline ? 'code-box tall loading text' : 'code-box loading text'}>{props.value}</div>
      }
    >
      <TemplateEditor {...props} />
    </Suspense>
  );
}
