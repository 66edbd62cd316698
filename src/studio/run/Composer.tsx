import { SendHorizontal } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { isObject, type Json, type JsonObject, toText } from '../../support/json.ts';
import { Form } from '../forms/Form.tsx';
import type { Schema } from '../forms/schema.ts';
import { Button } from '../ui/Button.tsx';
import { ErrorNotice } from '../ui/states.tsx';

type Props = {
  /** The `inputs` of the start node. */
  inputs: Json | undefined;
  busy: boolean;
  error: Error | null;
  onSend(input: Json): Promise<unknown>;
  /** Stands beside the button that sends. */
  children?: ReactNode;
};

function schemaOf(inputs: JsonObject[]): Schema {
  const field = ({ name, type = 'string', choices, description, default: fallback }: JsonObject): [string, Schema] => [
    toText(name),
    {
      title: toText(name),
      type: type === 'json' ? undefined : toText(type),
      enum: Array.isArray(choices) ? choices : undefined,
      description: toText(description),
      default: fallback,
    },
  ];
  return { properties: Object.fromEntries(inputs.map(field)) };
}

/** A message box, or a form where the workflow declares its inputs. */
export function Composer({ inputs, busy, error, onSend, children }: Props): ReactNode {
  const [text, setText] = useState('');
  const [values, setValues] = useState<JsonObject>();
  const declared = (Array.isArray(inputs) ? inputs : []).filter(isObject).filter((input) => input.name);
  const send = (): void => {
    if (busy || (declared.length === 0 && !text.trim())) return;
    // A failure is shown through `error`, and what was typed stays.
    onSend(declared.length > 0 ? (values ?? {}) : text).then(
      () => setText((now) => (now === text ? '' : now)),
      () => undefined,
    );
  };
  return (
    <form
      className="composer stack tight"
      onSubmit={(event) => {
        event.preventDefault();
        send();
      }}
    >
      {declared.length > 0 ? (
        <Form flat schema={schemaOf(declared)} value={values} onChange={setValues} />
      ) : (
        <textarea
          // biome-ignore lint/a11y/noAutofocus: the panel is opened in order to type here
          autoFocus
          aria-label="Message"
          placeholder="Write a message"
          value={text}
          onChange={(event) => setText(event.target.value)}
          onKeyDown={(event) => {
            if (event.key !== 'Enter' || event.shiftKey || event.nativeEvent.isComposing) return;
            event.preventDefault();
            send();
          }}
        />
      )}
      <ErrorNotice error={error} />
      <div className="row wrap">
        {children}
        <Button type="submit" look="primary" icon={SendHorizontal} busy={busy}>
          Send
        </Button>
      </div>
    </form>
  );
}
