export function percentile(values: number[], share: number): number {
  return values.toSorted((a, b) => a - b)[Math.max(0, Math.ceil(values.length * share) - 1)] ?? Number.NaN;
}

export const median = (values: number[]): number => percentile(values, 0.5);

export async function timed(work: () => unknown): Promise<number> {
  const began = performance.now();
  await work();
  return performance.now() - began;
}

/** The times of `count` calls made one after another, after a fifth as many to warm up. */
export async function sample(count: number, work: (n: number) => unknown): Promise<number[]> {
  const times: number[] = [];
  const warmUp = Math.ceil(count / 5);
  for (let n = 0; n < warmUp + count; n++) times.push(await timed(() => work(n)));
  return times.slice(warmUp);
}

/** Each client sends its next request when it has the answer to the last. */
export async function closedLoop(
  clients: number,
  seconds: number,
  work: (client: number) => unknown,
): Promise<{ times: number[]; perSecond: number }> {
  const times: number[] = [];
  const until = performance.now() + seconds * 1000;
  const client = async (_: unknown, n: number): Promise<void> => {
    while (performance.now() < until) times.push(await timed(() => work(n)));
  };
  const elapsed = await timed(() => Promise.all(Array.from({ length: clients }, client)));
  return { times, perSecond: (1000 * times.length) / elapsed };
}

/** `BENCH_ONLY` narrows a scenario to the cases whose name matches that pattern. */
export const isChosen = (name: string): boolean => new RegExp(process.env.BENCH_ONLY ?? '', 'i').test(name);

export type Row = Record<string, string | number>;

export function printTable(title: string, rows: Row[]): void {
  const columns = [...new Set(rows.flatMap(Object.keys))];
  const cell = (value: string | number = ''): string =>
    typeof value === 'number' ? Number(value.toPrecision(3)).toLocaleString('en') : value;
  const lines = [columns, columns.map(() => '---'), ...rows.map((row) => columns.map((column) => cell(row[column])))];
  console.log(`\n${title}\n\n${lines.map((cells) => `| ${cells.join(' | ')} |`).join('\n')}`);
}
