import { LoaderCircle, type LucideIcon } from 'lucide-react';
import type { ComponentProps, ReactNode } from 'react';

type Props = ComponentProps<'button'> & {
  look?: 'primary' | 'danger' | 'quiet' | 'add';
  icon?: LucideIcon;
  busy?: boolean;
};

export function Button({ look, icon: Icon, busy, disabled, children, ...rest }: Props): ReactNode {
  return (
    <button type="button" className={`button ${look ?? ''}`} disabled={disabled || busy} {...rest}>
      {busy ? <LoaderCircle className="spin" /> : Icon && <Icon />}
      {children}
    </button>
  );
}

export function IconButton({
  icon: Icon,
  label,
  ...rest
}: ComponentProps<'button'> & { icon: LucideIcon; label: string }): ReactNode {
  return (
    <button type="button" className="button quiet icon" aria-label={label} title={label} {...rest}>
      <Icon />
    </button>
  );
}
