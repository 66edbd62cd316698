import { autocompletion, closeBrackets, completeFromList } from '@codemirror/autocomplete';
import { javascript, javascriptLanguage } from '@codemirror/lang-javascript';
import { bracketMatching, indentOnInput, syntaxHighlighting } from '@codemirror/language';
import { lineNumbers } from '@codemirror/view';
import { classHighlighter } from '@lezer/highlight';
import { type ReactNode, useContext, useState } from 'react';
import { toText } from '../../support/json.ts';
import { CodeBox } from './CodeBox.tsx';
import { FormContext } from './context.ts';
import type { ControlProps } from './schema.ts';

export default function CodeInput({ label, value, onChange }: ControlProps): ReactNode {
  const { variables } = useContext(FormContext);
  const [extensions] = useState(() => {
    const names = variables.flatMap(({ path }) => {
      if (/^(input|lastOutput|args)\b/.test(path)) return path;
      return /^(chat|now)\b|-/.test(path) ? [] : `state.${path}`;
    });
    const completion = javascriptLanguage.data.of({ autocomplete: completeFromList(names) });
    return [
      javascript(),
      completion,
      autocompletion({ icons: false }),
      syntaxHighlighting(classHighlighter),
      lineNumbers(),
      closeBrackets(),
      bracketMatching(),
      indentOnInput(),
    ];
  });
  return <CodeBox className="code" label={label} value={toText(value)} onChange={onChange} extensions={extensions} />;
}
