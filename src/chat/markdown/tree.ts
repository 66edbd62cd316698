/**
 * The Markdown that every platform renders: mdast, cut down. Images are links, and HTML and citation
 * marks such as `[1]` are text. A line break is a `\n` inside a text.
 */
export type Inline =
  /** Must show as it is: never as markup, and never as a mention. */
  | { type: 'text'; value: string }
  | { type: 'inlineCode'; value: string }
  /** A mention that the workflow's author wrote, such as `<@U123>` or `@here`. It may be meant for another platform. */
  | { type: 'mention'; value: string }
  | { type: 'emphasis' | 'strong' | 'delete'; children: Inline[] }
  /** `url` is http, https or mailto. A bare address is a link whose one text is its `url`. */
  | { type: 'link'; url: string; children: Inline[] };

export type ListItem = { checked?: boolean; children: Block[] };

export type Block =
  | { type: 'paragraph'; children: Inline[] }
  | { type: 'heading'; depth: number; children: Inline[] }
  | { type: 'blockquote'; children: Block[] }
  /** `start` is set for a numbered list. */
  | { type: 'list'; start?: number; items: ListItem[] }
  | { type: 'code'; lang?: string; value: string }
  /** The first row is the header. */
  | { type: 'table'; rows: Inline[][][] }
  | { type: 'thematicBreak' };

/** Writes blocks in a platform's markup. It is pure, and more content never makes its result shorter. */
export type Renderer = (blocks: Block[]) => string;

export function plainTextOf(inlines: Inline[]): string {
  return inlines.map((inline) => ('value' in inline ? inline.value : plainTextOf(inline.children))).join('');
}

/** An item outside its list, under a number of its own. */
export function unlisted({ checked, children }: ListItem, number: number | undefined): Block[] {
  const box = checked === undefined ? '' : checked ? '☑ ' : '☐ ';
  const lead: Inline = { type: 'text', value: `${number === undefined ? '•' : `${number}.`} ${box}` };
  const [first, ...rest] = children;
  if (first?.type === 'paragraph') return [{ ...first, children: [lead, ...first.children] }, ...rest];
  return [{ type: 'paragraph', children: [lead] }, ...children];
}

function inlinesOf(block: Block): Inline[] {
  if (block.type === 'paragraph' || block.type === 'heading') return block.children;
  if (block.type === 'blockquote') return block.children.flatMap(inlinesOf);
  if (block.type === 'list') return block.items.flatMap((item) => item.children.flatMap(inlinesOf));
  return block.type === 'table' ? block.rows.flat(2) : [];
}

export function mentionsIn(blocks: Block[]): string[] {
  const within = (inline: Inline): string[] => {
    if (inline.type === 'mention') return [inline.value];
    return 'children' in inline ? inline.children.flatMap(within) : [];
  };
  return [...new Set(blocks.flatMap(inlinesOf).flatMap(within))];
}
