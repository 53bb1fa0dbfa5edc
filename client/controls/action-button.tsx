import type { ComponentProps } from 'react';

interface Props extends Omit<ComponentProps<'button'>, 'onClick'> {
  onClick(): void;
}

/**
 * A button whose action changes what the button does or whether it can be used. It keeps the focus while disabled,
 * and a double click or a held key acts once.
 */
export function ActionButton({ disabled, onClick, className = '', ...rest }: Props) {
  return (
    <button
      {...rest}
      type="button"
      className={`button ${className}`}
      aria-disabled={disabled}
      onClick={({ detail }) => disabled || detail > 1 || onClick()}
      onKeyDown={(event) => event.key === 'Enter' && event.repeat && event.preventDefault()}
    />
  );
}
