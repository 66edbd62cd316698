import type { ReactNode } from 'react';
import type { List } from '../api/queries.ts';
import { Button } from './Button.tsx';
import { Loaded } from './states.tsx';

type Props<Row> = {
  list: List<Row>;
  columns: Record<string, (row: Row) => ReactNode>;
  actions?(row: Row): ReactNode;
  rowKey(row: Row): string | number;
  empty: ReactNode;
};

export function Table<Row>({ list, columns, actions, rowKey, empty }: Props<Row>): ReactNode {
  return (
    <>
      <div className="card table">
        <Loaded query={list}>
          {(rows) =>
            rows.length === 0 ? (
              empty
            ) : (
              <table>
                <thead>
                  <tr>
                    {Object.keys(columns).map((name) => (
                      <th key={name}>{name}</th>
                    ))}
                    {actions && (
                      <th>
                        <span className="unseen">Actions</span>
                      </th>
                    )}
                  </tr>
                </thead>
                <tbody>
                  {rows.map((row) => (
                    <tr key={rowKey(row)}>
                      {Object.entries(columns).map(([name, cell]) => (
                        <td key={name}>{cell(row)}</td>
                      ))}
                      {actions && (
                        <td>
                          <div className="actions">{actions(row)}</div>
                        </td>
                      )}
                    </tr>
                  ))}
                </tbody>
              </table>
            )
          }
        </Loaded>
      </div>
      <More list={list} />
    </>
  );
}

export function More({ list }: { list: List<unknown> }): ReactNode {
  return (
    list.hasNextPage && (
      <Button busy={list.isFetchingNextPage} onClick={() => list.fetchNextPage()}>
        Show more
      </Button>
    )
  );
}
