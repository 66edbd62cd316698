import { isDeepStrictEqual } from 'node:util';
import type { Outcome, Step } from '../engine/step.ts';
import { LIMITS } from '../limits.ts';
import type { GuardrailsConfig } from '../nodes/guardrails.ts';
import { StepError } from '../support/errors.ts';
import { isObject, type Json, toText } from '../support/json.ts';
import { templateParts, tryEvaluate } from '../workflow/template.ts';
import { judge } from './judge.ts';
import { scan } from './scan.ts';
import { type Finding, isModelCheck, type TextCheck } from './schema.ts';

/** The variable that holds the user's message as redacted so far, for the guardrails further on. */
const AMENDED = 'redactedInput';
const WITHHELD = '[This message was withheld by a guardrail.]';

/** Whether the template shows the user's own message or one of its fields, as it came or as already redacted. */
function readsMessage(template: string, step: Step): boolean {
  const forms = [step.run.input, step.scope(AMENDED)].flatMap((form) => [
    form,
    ...(isObject(form) ? Object.values(form) : []),
  ]);
  return templateParts(template).some((part) => {
    const value = typeof part === 'string' ? undefined : tryEvaluate(part, step.scope);
    return Boolean(value) && forms.some((form) => isDeepStrictEqual(form, value));
  });
}

function reasonOf(findings: Finding[]): string {
  const names = findings.map(({ check, kind }) =>
    check === 'pii' || check === 'moderation' ? `${check} (${kind})` : check,
  );
  return `Blocked by a guardrail: ${[...new Set(names)].join(', ')}.`;
}

export async function guard({ text: template, checks, action }: GuardrailsConfig, step: Step): Promise<Outcome> {
  const value = step.render(template);
  const { secrets } = step.services;
  const textChecks = checks.filter((check): check is TextCheck => !isModelCheck(check));
  const isMessage = readsMessage(template, step);
  const amend = (text: Json): void => {
    if (isMessage) step.addToDialogue([{ role: 'amend', text: toText(text) }]);
  };
  const block = (findings: Finding[]): Outcome => {
    amend(WITHHELD);
    return { port: 'fail', output: { passed: false, findings }, lastOutput: reasonOf(findings) };
  };

  try {
    if (toText(value).length > LIMITS.guardrailCharacters)
      throw new StepError(
        'fatal',
        `A guardrail checks at most ${LIMITS.guardrailCharacters} characters. Split the text.`,
      );
    const { findings, redacted } = await scan(value, textChecks, secrets);
    step.setInput({ text: redacted });
    if (action === 'block' && findings.length > 0) return block(findings);

    // Models come last and see only the redacted text, so what was to be kept from them never reaches one.
    const text = toText(redacted);
    const asked = text.trim() ? checks.filter(isModelCheck) : [];
    const verdicts = await step.parallel(asked, asked.length || 1, (check, index, lane) =>
      lane.child({ name: `check:${index}`, kind: 'check', type: check.type }, (child) => judge(check, text, child)),
    );
    if (verdicts.flat().length > 0) return block([...findings, ...verdicts.flat()]);
    // Other people's earlier messages go to the model with this one. They cannot fail it, so they are always redacted.
    const { chat } = step.run;
    const earlier = isMessage && chat.earlier && (await scan(chat.earlier, textChecks, secrets)).redacted;
    const variables = earlier ? { chat: { ...chat, earlier } } : undefined;
    if (action === 'block')
      return { port: 'pass', output: { passed: true, findings }, keepsLastOutput: true, variables };

    const passed = {
      port: 'pass',
      output: { passed: true, findings, text: redacted },
      lastOutput: redacted,
      variables,
    };
    if (!isMessage || findings.length === 0) return passed;
    const message = (await scan(step.scope(AMENDED) ?? step.run.input, textChecks, secrets)).redacted;
    amend(message);
    return { ...passed, variables: { ...variables, [AMENDED]: message } };
  } catch (error) {
    // A message that could not be checked must not reach a model through the next turn's history either.
    amend(WITHHELD);
    throw error;
  }
}
