import { type ComponentProps, useLayoutEffect, useRef, useState } from 'react';
import { isInvalid, parseNumber, type Typed } from './typed.ts';

interface Props<T> extends Omit<ComponentProps<'input'>, 'value' | 'onChange'> {
  label: string;
  value: NoInfer<Typed<T>>;
  parse(text: string): Typed<T>;
  /** Called for each keystroke, also with text that is not valid. */
  onChange(value: NoInfer<Typed<T>>): void;
  onEnter?(): void;
  /** Why the value is wrong although it can be read. */
  problem?: string;
  minChars?: number;
}

/** A field that always shows what its owner holds. While it has the focus, a value keeps the spelling it was typed in. */
export function ParsedField<T extends number | string | undefined>({
  label,
  value,
  parse,
  onChange,
  onEnter,
  onKeyDown,
  onBlur,
  problem,
  title,
  minChars = 3,
  className = '',
  ...rest
}: Props<T>) {
  const [spelling, setSpelling] = useState<string | null>(null);
  const text = isInvalid(value)
    ? value.text
    : spelling !== null && parse(spelling) === value
      ? spelling
      : String(value ?? '');
  const why = isInvalid(value) ? value.problem : problem;
  // The field never shrinks, or what stands beside it would shake during a drag.
  const needed = Math.max(text.length, minChars);
  const [chars, setChars] = useState(needed);
  if (needed > chars) setChars(needed);
  // What is typed next must replace a value that came from elsewhere, and not be joined to it.
  const input = useRef<HTMLInputElement>(null);
  useLayoutEffect(() => {
    if (text !== spelling && input.current === document.activeElement) input.current?.select();
  }, [text, spelling]);
  return (
    <input
      {...rest}
      ref={input}
      className={`field number ${className}`}
      style={{ width: `calc(${Math.min(chars, 20)}ch + 1.75rem)` }}
      aria-label={label}
      aria-invalid={why !== undefined}
      title={why ?? title}
      autoComplete="off"
      autoCapitalize="off"
      spellCheck={false}
      value={text}
      onChange={({ target }) => {
        setSpelling(target.value);
        onChange(parse(target.value));
      }}
      onBlur={(event) => {
        setSpelling(null);
        onBlur?.(event);
      }}
      onKeyDown={(event) => {
        if (event.key === 'Enter' && !event.repeat) onEnter?.();
        onKeyDown?.(event);
      }}
    />
  );
}

const STEPS_BY_KEY: Record<string, number> = { ArrowUp: 1, ArrowDown: -1 };

/**
 * A text field, because `type="number"` drops the characters that it does not expect, and so reads `31,5` as 315.
 * It asks for no numeric keypad, because that of iOS has no minus.
 */
export function NumberField<T extends number | undefined = number>({
  parse = parseNumber as Props<T>['parse'],
  ...props
}: Omit<Props<T>, 'parse'> & Partial<Pick<Props<T>, 'parse'>>) {
  const { value, onChange } = props;
  return (
    <ParsedField
      {...props}
      parse={parse}
      role="spinbutton"
      // The attribute takes no exponent. Without it, the text is read out.
      aria-valuenow={typeof value === 'number' && !String(value).includes('e') ? value : undefined}
      onKeyDown={(event) => {
        const step = STEPS_BY_KEY[event.key];
        if (!step || typeof value !== 'number') return;
        event.preventDefault();
        // Rounded, since 1.1 - 1 is 0.10000000000000009.
        const next = parse((value + step).toFixed(10));
        if (!isInvalid(next)) onChange(next);
      }}
    />
  );
}
