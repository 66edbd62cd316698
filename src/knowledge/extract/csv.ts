import Papa from 'papaparse';
import { type Block, UnreadableFile } from './formats.ts';
import { tableBlocks } from './table.ts';

const SEPARATORS = ['\t', ';', ',', '|'];

/** The separator that gives the most rows of one width. Papa Parse's own guess is misled by a title row. */
function separatorOf(text: string): string {
  const sample = text.slice(0, 65_536);
  const agreement = SEPARATORS.map((delimiter) => {
    const rowsByWidth = new Map<number, number>();
    for (const { length } of Papa.parse<string[]>(sample, { delimiter }).data) {
      if (length > 1) rowsByWidth.set(length, (rowsByWidth.get(length) ?? 0) + 1);
    }
    return Math.max(0, ...rowsByWidth.values());
  });
  return SEPARATORS[agreement.indexOf(Math.max(...agreement))] ?? ',';
}

export function csvBlocks(source: string): Block[] {
  const [hint = '', declared] = /^sep=(.)\n/i.exec(source) ?? [];
  const text = source.slice(hint.length);
  const { data, errors } = Papa.parse<string[]>(text, { delimiter: declared ?? separatorOf(text) });
  const unclosed = errors.find((error) => error.code === 'MissingQuotes');
  if (unclosed) {
    throw new UnreadableFile(`A quotation mark in row ${(unclosed.row ?? 0) + 1} is never closed. Close or remove it.`);
  }
  return tableBlocks(data);
}
