import { escapeText } from './markup.ts';

// A message's `text` is not all that its readers see. Slack keeps a pasted table and a forwarded message in
// `attachments`, and alerts from other apps often say everything in blocks or attachments.

/** A block, or any element in one. */
interface Part {
  type?: string;
  text?: string | Part;
  url?: string;
  name?: string;
  user_id?: string;
  channel_id?: string;
  elements?: Part[];
  fields?: Part[];
  rows?: (Part | null)[][];
}

interface Attached {
  is_share?: boolean;
  author_name?: string;
  pretext?: string;
  title?: string;
  text?: string;
  fallback?: string;
  fields?: { title?: string; value?: string }[];
  blocks?: Part[];
}

export interface Written {
  text?: string;
  bot_id?: string | null;
  blocks?: Part[] | null;
  attachments?: Attached[] | null;
}

function partMarkup(part: Part | null): string {
  const { type, text, url, name, user_id, channel_id, elements, fields = [], rows } = part ?? {};
  if (rows) return rows.map((row) => `| ${row.map(partMarkup).join(' | ')} |`).join('\n');
  if (elements) return elements.map(partMarkup).join(type === 'rich_text_section' ? '' : ' ');
  if (user_id) return `<@${user_id}>`;
  if (channel_id) return `<#${channel_id}>`;
  if (type === 'emoji') return `:${name}:`;
  if (typeof text !== 'string') return url ?? [...(text ? [text] : []), ...fields].map(partMarkup).join('\n');
  return type === 'mrkdwn' ? text : escapeText(url && url !== text ? `${text} (${url})` : text);
}

/** Rich text is left out, since `text` repeats it. */
function blocksMarkup(blocks: Written['blocks']): string[] {
  return (blocks ?? []).filter(({ type = '' }) => /^(section|header|context|table)$/.test(type)).map(partMarkup);
}

function attachedMarkup(item: Attached, isFromApp: boolean): (string | undefined)[] {
  const blocks = blocksMarkup(item.blocks);
  if (item.is_share) return [`[Forwarded from ${escapeText(item.author_name ?? 'someone')}]\n${item.text ?? ''}`];
  // Under a person's message, all else is the preview of a link.
  if (!isFromApp) return blocksMarkup(item.blocks?.filter(({ type }) => type === 'table'));
  const fields = (item.fields ?? []).map(({ title, value }) => [title, value].filter(Boolean).join(': '));
  return [item.pretext, item.title, item.text ?? (blocks.length > 0 ? '' : item.fallback), ...fields, ...blocks];
}

/** All that a message says, in Slack's markup. */
export function markupOf({ text, bot_id, blocks, attachments }: Written): string {
  const attached = (attachments ?? []).flatMap((item) => attachedMarkup(item, Boolean(bot_id)));
  return [...new Set([text, ...blocksMarkup(blocks), ...attached].filter(Boolean))].join('\n');
}
