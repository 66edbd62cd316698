import { Ellipsis, type LucideIcon } from 'lucide-react';
import { type ReactNode, useId, useState } from 'react';
import { IconButton } from './Button.tsx';

export type MenuItem = { label: string; icon: LucideIcon; danger?: boolean; onSelect(): void };

export function Menu({ label, items }: { label: string; items: (MenuItem | false)[] }): ReactNode {
  const id = useId();
  const [place, setPlace] = useState({ top: 0, right: 0 });
  return (
    <>
      <IconButton
        icon={Ellipsis}
        label={label}
        popoverTarget={id}
        onClick={({ currentTarget }) => {
          const box = currentTarget.getBoundingClientRect();
          setPlace({ top: box.bottom, right: innerWidth - box.right });
        }}
      />
      <div id={id} popover="auto" className="menu" style={place}>
        {items
          .filter((item) => item !== false)
          .map(({ label, icon: Icon, danger, onSelect }) => (
            <button
              key={label}
              type="button"
              className={danger ? 'danger' : undefined}
              popoverTarget={id}
              popoverTargetAction="hide"
              onClick={onSelect}
            >
              <Icon />
              {label}
            </button>
          ))}
      </div>
    </>
  );
}
