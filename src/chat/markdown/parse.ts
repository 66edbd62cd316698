import type * as md from 'mdast';
import { fromMarkdown } from 'mdast-util-from-markdown';
import { gfmFromMarkdown } from 'mdast-util-gfm';
import { gfm } from 'micromark-extension-gfm';
import type { Block, Inline } from './tree.ts';

export interface ParseOptions {
  /** Mentions that may notify, as they stand in the text. */
  mentions?: string[];
  /** Shows each link's address beside its label, for a reader who must see exactly what a text holds. */
  revealLinks?: boolean;
}

// Without these constructs nothing in a text can vanish: `<div>` and `[1]: https://…` stay as they were written.
const DISABLED = ['htmlFlow', 'htmlText', 'definition', 'gfmFootnoteDefinition', 'codeIndented', 'setextUnderline'];
const SYNTAX = {
  extensions: [gfm({ singleTilde: false }), { disable: { null: DISABLED } }],
  mdastExtensions: [gfmFromMarkdown()],
};
const SAFE_URL = /^(https?:\/\/|mailto:)[^\s<>]{1,1000}$/i;

const text = (value: string): Inline => ({ type: 'text', value });

function withMentions(value: string, mentions: string[]): Inline[] {
  const [mention, ...others] = mentions;
  if (!mention) return value ? [text(value)] : [];
  return value
    .split(mention)
    .flatMap((piece, n): Inline[] => [
      ...(n ? [{ type: 'mention' as const, value: mention }] : []),
      ...withMentions(piece, others),
    ]);
}

function toLink(url: string, label: Inline[], options: ParseOptions): Inline[] {
  const [only, second] = label;
  const written = only?.type === 'text' && !second ? only.value : undefined;
  // The parser completes `www.…` and e-mail addresses, which the platforms link by themselves.
  if (url === `mailto:${written}` || url === `http://${written}`) return label;
  const address: Inline = SAFE_URL.test(url) ? { type: 'link', url, children: [text(url)] } : text(url);
  if (!only || written === url) return [address];
  if (options.revealLinks || address.type === 'text') return [...label, text(' ('), address, text(')')];
  return [{ type: 'link', url, children: label }];
}

function toInlines(nodes: md.PhrasingContent[], options: ParseOptions): Inline[] {
  return nodes.flatMap((node): Inline[] => {
    switch (node.type) {
      case 'emphasis':
      case 'strong':
      case 'delete':
        return [{ type: node.type, children: toInlines(node.children, options) }];
      case 'inlineCode':
        return [{ type: 'inlineCode', value: node.value }];
      case 'break':
        return [text('\n')];
      case 'link':
        return toLink(node.url, toInlines(node.children, options), options);
      case 'image':
        return toLink(node.url, node.alt ? [text(node.alt)] : [], options);
      default:
        return 'value' in node ? withMentions(node.value, options.mentions ?? []) : [];
    }
  });
}

function toBlocks(nodes: md.RootContent[], options: ParseOptions): Block[] {
  return nodes.flatMap((node): Block[] => {
    switch (node.type) {
      case 'paragraph':
        return [{ type: 'paragraph', children: toInlines(node.children, options) }];
      case 'heading':
        return [{ type: 'heading', depth: node.depth, children: toInlines(node.children, options) }];
      case 'blockquote':
        return [{ type: 'blockquote', children: toBlocks(node.children, options) }];
      case 'code':
        return [{ type: 'code', lang: node.lang?.match(/^[\w+#.-]{1,24}$/)?.[0], value: node.value }];
      case 'list': {
        const items = node.children.map((item) => ({
          checked: item.checked ?? undefined,
          children: toBlocks(item.children, options),
        }));
        return [{ type: 'list', start: node.ordered ? (node.start ?? 1) : undefined, items }];
      }
      case 'table': {
        const rows = node.children.map((row) => row.children.map((cell) => toInlines(cell.children, options)));
        return [{ type: 'table', rows }];
      }
      default:
        return [{ type: 'thematicBreak' }];
    }
  });
}

export function parseMarkdown(source: string, options: ParseOptions = {}): Block[] {
  return toBlocks(fromMarkdown(source.toWellFormed(), SYNTAX).children, options);
}
