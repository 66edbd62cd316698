import type { Block } from './formats.ts';

const filled = (row: string[]): string[] => row.filter(Boolean);
const hasNumber = (row: string[]): boolean => row.some((cell) => /^\P{L}*\d\P{L}*$/u.test(cell.slice(0, 40)));

/** Titles and notes above the header fill fewer cells than it does. Gives -1 for a single column. */
function findHeader(rows: string[][]): number {
  const widest = rows.reduce((most, row) => Math.max(most, filled(row).length), 0);
  const at = rows.findIndex((row) => filled(row).length >= Math.max(2, widest / 2));
  const [first = [], second = [], third = []] = rows.slice(at, at + 3);
  // A row that groups columns has gaps, and stands over a row of words, which stands over the figures.
  const groupsColumns =
    first[0] && filled(first).length < filled(second).length && !hasNumber(second) && hasNumber(third);
  return groupsColumns ? at + 1 : at;
}

/** A block for each row, with every cell named by its column, so that a row makes sense in any chunk. */
export function tableBlocks(cells: string[][]): Block[] {
  const rows = cells
    .map((row) => row.map((cell) => cell.replace(/\s+/g, ' ').trim()))
    .filter((row) => row.some(Boolean));
  const headerAt = findHeader(rows);
  const header = rows[headerAt];
  return rows.map((row, index) => {
    const named =
      header && index > headerAt ? row.map((cell, at) => (cell && header[at] ? `${header[at]}: ${cell}` : cell)) : row;
    return { text: filled(named).join(' | ') };
  });
}
