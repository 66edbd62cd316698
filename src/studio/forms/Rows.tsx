import { Plus, X } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { Button, IconButton } from '../ui/Button.tsx';
import { Input } from '../ui/inputs.tsx';

type Props<Item> = {
  items: Item[];
  onChange(items: Item[]): void;
  /** What one row is called. */
  noun: string;
  create(): Item;
  children(item: Item, change: (item: Item) => void, index: number): ReactNode;
};

/** A list whose rows can be added and removed. */
export function Rows<Item>({ items, onChange, noun, create, children }: Props<Item>): ReactNode {
  return (
    <div className="stack tight">
      {items.map((item, index) => (
        // biome-ignore lint/suspicious/noArrayIndexKey: a row has no identity besides its place
        <div key={index} className="form-row">
          <div className="grow stack tight">{children(item, (next) => onChange(items.with(index, next)), index)}</div>
          <IconButton
            icon={X}
            label={`Remove ${noun} ${index + 1}`}
            onClick={() => onChange(items.toSpliced(index, 1))}
          />
        </div>
      ))}
      <Button look="add" icon={Plus} onClick={() => onChange([...items, create()])}>
        Add {noun}
      </Button>
    </div>
  );
}

/** The name of an entry. A name that is empty or taken is not passed on, since it would overwrite another entry. */
export function NameInput({
  name,
  taken,
  label,
  onChange,
}: {
  name: string;
  taken: string[];
  label: string;
  onChange(name: string): void;
}): ReactNode {
  const [typed, setTyped] = useState<string>();
  const isUsable = (text: string): boolean => text !== '' && (text === name || !taken.includes(text));
  return (
    <Input
      aria-label={label}
      placeholder="Name"
      aria-invalid={!isUsable(typed ?? name)}
      value={typed ?? name}
      onFocus={(event) => event.target.select()}
      onBlur={() => setTyped(undefined)}
      onChange={(text) => {
        setTyped(text);
        if (isUsable(text)) onChange(text);
      }}
    />
  );
}
