import { type ComponentProps, useState } from 'react';

type InputProps = Omit<ComponentProps<'input'>, 'value' | 'onChange' | 'accept'>;

interface Props extends InputProps {
  label: string;
  value: string;
  /** Takes the text if it is valid, and says whether it was. */
  accept(text: string): boolean;
  onEnter?(): void;
  /** Told whether the field holds text that was not accepted. */
  onInvalidText?(invalid: boolean): void;
  minChars?: number;
}

/** A field that keeps what is being typed, valid or not, whatever happens to its value meanwhile. */
export function ParsedField({
  label,
  value,
  accept,
  onEnter,
  onInvalidText,
  minChars = 3,
  className = '',
  ...rest
}: Props) {
  const [typed, setTyped] = useState<{ text: string; valid: boolean } | null>(null);
  const text = typed?.text ?? value;
  // It never shrinks, or what stands beside it would shake during a drag.
  const needed = Math.max(text.length, minChars);
  const [chars, setChars] = useState(needed);
  if (needed > chars) setChars(needed);
  const settle = () => {
    setTyped(null);
    onInvalidText?.(false);
  };
  return (
    <input
      {...rest}
      className={`field number ${className}`}
      style={{ width: `calc(${Math.min(chars, 20)}ch + 1.75rem)` }}
      aria-label={label}
      aria-invalid={typed?.valid === false}
      value={text}
      onChange={({ target }) => {
        const valid = accept(target.value);
        setTyped({ text: target.value, valid });
        onInvalidText?.(!valid);
      }}
      onBlur={settle}
      onKeyDown={({ key }) => {
        if (key !== 'Enter' || typed?.valid === false) return;
        settle();
        onEnter?.();
      }}
    />
  );
}

interface NumberProps extends Omit<Props, 'value' | 'accept'> {
  value: number | undefined;
  allows?(value: number): boolean;
  onChange(value: number): void;
  /** Makes an empty field valid. */
  onClear?(): void;
}

export function NumberField({ value, allows = () => true, onChange, onClear, ...rest }: NumberProps) {
  const accept = (text: string) => {
    if (text === '') {
      onClear?.();
      return onClear !== undefined;
    }
    const number = Number(text);
    const valid = Number.isFinite(number) && allows(number);
    if (valid) onChange(number);
    return valid;
  };
  return <ParsedField type="number" step="any" value={String(value ?? '')} accept={accept} {...rest} />;
}
