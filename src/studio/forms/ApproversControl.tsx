import type { ReactNode } from 'react';
import { toText } from '../../support/json.ts';
import { Select } from '../ui/inputs.tsx';
import { Rows } from './Rows.tsx';
import type { ControlProps } from './schema.ts';
import { TemplateInput } from './TemplateInput.tsx';

const KINDS = [
  { value: 'slack:', label: 'Slack person', example: 'U012AB3CD', help: 'In Slack: their profile, ⋮, Copy member ID.' },
  {
    value: 'slack:group:',
    label: 'Slack group',
    example: 'S012AB3CD',
    help: 'In Slack: the user group, ⋮, Copy group ID.',
  },
  {
    value: 'discord:',
    label: 'Discord person',
    example: 'User ID',
    help: 'With Developer Mode on: right-click, Copy User ID.',
  },
  {
    value: 'discord:role:',
    label: 'Discord role',
    example: 'Role ID',
    help: 'With Developer Mode on: right-click, Copy Role ID.',
  },
  { value: 'anyone', label: 'Anyone' },
  { value: '', label: 'From a variable', example: '{{input.manager}}' },
];

export function ApproversControl({ value, onChange }: ControlProps): ReactNode {
  const approvers = Array.isArray(value) ? value.map(toText) : [];
  return (
    <Rows
      items={approvers}
      onChange={(next) => onChange(next.length > 0 ? next : undefined)}
      noun="approver"
      create={() => 'slack:'}
    >
      {(approver, change, index) => {
        const kind = KINDS.findLast(({ value }) => value && approver.startsWith(value)) ?? KINDS.at(-1);
        const prefix = kind?.value ?? '';
        const id = approver.slice(prefix.length);
        return (
          <>
            <div className="row top">
              <Select
                className={kind?.example ? 'fit' : ''}
                aria-label={`Approver ${index + 1} kind`}
                options={KINDS}
                value={prefix}
                onChange={change}
              />
              {kind?.example && (
                <TemplateInput
                  label={`Approver ${index + 1} ID`}
                  placeholder={kind.example}
                  value={id}
                  onChange={(text) => change(prefix + (text.includes('{') ? text : text.trim()))}
                />
              )}
            </div>
            {!id && kind?.help && <p className="hint">{kind.help}</p>}
          </>
        );
      }}
    </Rows>
  );
}
