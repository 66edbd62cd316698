// Slack's markup for what people write: control sequences in angle brackets, and three entities.

const SEQUENCE = /<([^<>|]+)(?:\|([^<>]*))?>/g;
const ENTITIES: Record<string, string> = { '&lt;': '<', '&gt;': '>', '&amp;': '&' };

/** The ids of people, groups and channels that the markup does not name by itself. */
export function unnamedIds(markup: string, botUserId: string): string[] {
  const ids = [...markup.matchAll(SEQUENCE)].flatMap(([, target = '', label]) => (label ? [] : (idIn(target) ?? [])));
  return [...new Set(ids)].filter((id) => id !== botUserId);
}

function idIn(target: string): string | undefined {
  return /^(?:[@#]|!subteam\^)(\w+)$/.exec(target)?.[1];
}

function spell(target: string, label: string | undefined, names: Map<string, string>): string {
  const id = idIn(target);
  if (id) return `${target[0] === '#' ? '#' : '@'}${label?.replace(/^@/, '') || escapeText(names.get(id) ?? id)}`;
  if (/^!(here|channel|everyone)$/.test(target)) return `@${target.slice(1)}`;
  if (target.startsWith('!')) return label ?? '';
  // Slack turns `example.com` into a link to `http://example.com`, labelled with what was typed.
  const wasTyped = label === target || label === target.replace(/^(https?:\/\/|mailto:|tel:)/, '');
  if (!label) return target;
  return wasTyped ? label : `${label} (${target})`;
}

export function escapeText(text: string): string {
  return text.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;');
}

/**
 * A short notice from `render`, for a command's reply: Slack's hooks answer a Markdown block with a 500. Its older markup
 * has no backslash escapes, and reads angle brackets in code too.
 */
export function toMrkdwn(markdown: string): string {
  return markdown.replace(/(`[^`]+`)|\\([!-/:-@[-`{-~])/g, (_, code?: string, escaped?: string) =>
    escapeText(code ?? escaped ?? ''),
  );
}

export function toPlainText(markup: string, botUserId: string, names = new Map<string, string>()): string {
  return markup
    .replace(new RegExp(`<@${botUserId}(?:\\|[^<>]*)?>[,:]?[ \\u00a0]?`, 'g'), '')
    .replace(SEQUENCE, (_, target: string, label?: string) => spell(target, label, names))
    .replace(/&(?:lt|gt|amp);/g, (entity) => ENTITIES[entity] ?? entity)
    .trim();
}

export function mentionsUser(markup: string, userId: string): boolean {
  return markup.includes(`<@${userId}>`) || markup.includes(`<@${userId}|`);
}

export function opensWithMention(markup: string): boolean {
  return /^\s*<(@|!subteam\^)/.test(markup);
}
