import { memo, type ReactNode, useState } from 'react';
import { NodeIcon } from '../graph/node-look.tsx';
import { SearchInput } from '../ui/inputs.tsx';
import { useEditor } from './store.ts';

export const DRAG_TYPE = 'application/x-threadloom-node';
const GROUPS = { ai: 'AI', people: 'People', flow: 'Flow', data: 'Data and tools' };

export const Palette = memo(function Palette({ onPick }: { onPick(type: string): void }): ReactNode {
  const catalog = useEditor((state) => state.catalog);
  const [search, setSearch] = useState('');
  const wanted = search.trim().toLowerCase();
  const found = [...catalog.values()].filter((type) =>
    `${type.type} ${type.title} ${type.description}`.toLowerCase().includes(wanted),
  );
  const best =
    found.find((type) => type.type === wanted) ??
    found.find((type) => type.title.toLowerCase().startsWith(wanted)) ??
    found[0];
  const pick = (type: string): void => {
    setSearch('');
    onPick(type);
  };
  return (
    <>
      <SearchInput
        label="Search nodes"
        value={search}
        onChange={setSearch}
        onKeyDown={(event) => {
          if (event.key !== 'Enter' || !wanted || !best) return;
          event.preventDefault();
          pick(best.type);
        }}
      />
      <div className="palette-list">
        {Object.entries(GROUPS).map(([category, name]) => {
          const types = found.filter((type) => type.category === category);
          return (
            types.length > 0 && (
              <fieldset key={category}>
                <legend>{name}</legend>
                {types.map((type) => (
                  <button
                    key={type.type}
                    type="button"
                    className={wanted && type === best ? 'palette-item best' : 'palette-item'}
                    title={type.description}
                    aria-label={`Add ${type.title}`}
                    draggable
                    onDragStart={(event) => event.dataTransfer.setData(DRAG_TYPE, type.type)}
                    onClick={() => pick(type.type)}
                  >
                    <NodeIcon type={type.type} category={category} />
                    <span className="grow">
                      {type.title}
                      <span className="hint clip">{type.description}</span>
                    </span>
                  </button>
                ))}
              </fieldset>
            )
          );
        })}
        {found.length === 0 && <p className="hint">No node matches “{search}”.</p>}
      </div>
    </>
  );
});
