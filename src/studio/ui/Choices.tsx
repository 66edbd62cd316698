import type { ReactNode } from 'react';
import { Checkbox } from './inputs.tsx';

type Props = {
  label: string;
  options: { value: string; label: string }[];
  value: string[];
  onChange(value: string[]): void;
};

/** Any number of a list of options. Chosen ones that are no longer on offer are listed too. */
export function Choices({ label, options, value, onChange }: Props): ReactNode {
  const unlisted = value
    .filter((chosen) => !options.some((option) => option.value === chosen))
    .map((chosen) => ({ value: chosen, label: chosen }));
  return (
    <fieldset>
      <legend className="label">{label}</legend>
      <div className="choices">
        {[...options, ...unlisted].map((option) => (
          <Checkbox
            key={option.value}
            label={option.label}
            checked={value.includes(option.value)}
            onChange={(on) => onChange(on ? [...value, option.value] : value.filter((other) => other !== option.value))}
          />
        ))}
      </div>
    </fieldset>
  );
}
