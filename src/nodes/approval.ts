import { z } from 'zod';
import { policyFields, policyIssues } from '../approvals/policy.ts';
import { refusalLine, requestApproval } from '../approvals/request.ts';
import { defineNode } from '../engine/step.ts';
import { template } from '../workflow/fields.ts';

export const approvalNode = defineNode({
  type: 'approval',
  title: 'Approval',
  description: 'Shows a card with Approve and Reject, and waits for people to decide.',
  category: 'people',
  config: z.strictObject({
    message: template('What the card shows: exactly what will happen.').default('Approve this?\n{{lastOutput}}'),
    ...policyFields,
    edit: template('A text that an approver may change first. It becomes `value` and `lastOutput`.').optional(),
  }),
  ports: ['approve', 'reject', 'timeout'],
  result: '{decision, by, byName, comment, value}',
  resultFields: ['decision', 'by', 'byName', 'comment', 'value'],
  check: (config) => policyIssues(config),
  async run({ message, edit, ...policy }, step) {
    const subject = { message: step.text(message), edit: edit === undefined ? undefined : step.text(edit) };
    step.setInput(subject);
    const verdict = await requestApproval(step, policy, subject);
    const outcome = { port: verdict.decision, output: verdict };
    if (verdict.decision !== 'approve') return { ...outcome, lastOutput: refusalLine(verdict) };
    return edit === undefined ? { ...outcome, keepsLastOutput: true } : { ...outcome, lastOutput: verdict.value };
  },
});
