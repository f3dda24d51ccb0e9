import type { ComponentChildren } from 'preact';
import { Icon } from './Icon';

interface ButtonProps {
  kind?: 'primary' | 'secondary' | 'quiet';
  icon?: string;
  /** For a screen reader, where the words on the button say too little. */
  label?: string;
  /** It keeps the focus, which a disabled element would lose. */
  isDisabled?: boolean;
  /** With none, it submits its form. */
  onClick?: () => void;
  children?: ComponentChildren;
}

export const Button = ({ kind = 'secondary', icon, label, isDisabled, onClick, children }: ButtonProps) => (
  <button
    type={onClick ? 'button' : 'submit'}
    class={`button ${kind}`}
    aria-label={label}
    title={children ? undefined : label}
    aria-disabled={isDisabled}
    onClick={(event) => (isDisabled ? event.preventDefault() : onClick?.())}
  >
    {icon && <Icon name={icon} />}
    {children}
  </button>
);
