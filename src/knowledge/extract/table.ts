import type { Block } from './formats.ts';

const filled = (row: string[]): string[] => row.filter(Boolean);

/** A block for each row, with every cell named by its column, so that a row makes sense in any chunk. */
export function tableBlocks(cells: string[][]): Block[] {
  const rows = cells
    .map((row) => row.map((cell) => cell.replace(/\s+/g, ' ').trim()))
    .filter((row) => row.some(Boolean));
  const widest = rows.reduce((most, row) => Math.max(most, filled(row).length), 0);
  // Titles and notes above the header fill fewer cells than it does.
  const headerAt = rows.findIndex((row) => filled(row).length >= Math.max(2, widest / 2));
  const header = rows[headerAt];
  return rows.map((row, index) => {
    const named =
      header && index > headerAt ? row.map((cell, at) => (cell && header[at] ? `${header[at]}: ${cell}` : cell)) : row;
    return { text: filled(named).join(' | ') };
  });
}
