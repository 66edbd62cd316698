import { renderText, type Scope } from './template.ts';

const MENTION = /<[@#!](?:[^<>{}]|\{\{[^{}<>]*\}\}){1,200}>|(?<![\w@])@(?:here|channel|everyone)\b/g;

/** The mentions that the author wrote in a template, `<@{{chat.user.id}}>` included, as they will read once filled. */
export function authoredMentions(template: unknown, scope: Scope): string[] | undefined {
  return typeof template === 'string'
    ? template.match(MENTION)?.map((mention) => renderText(mention, scope))
    : undefined;
}
