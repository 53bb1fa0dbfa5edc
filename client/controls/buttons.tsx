import type { ComponentProps } from 'react';

export function Button({ className = '', ...rest }: ComponentProps<'button'>) {
  return <button type="button" className={`button ${className}`} {...rest} />;
}

interface ActionProps extends Omit<ComponentProps<'button'>, 'onClick'> {
  onClick(): void;
}

/**
 * A button whose action changes what the button does or whether it can be used. It keeps the focus while disabled,
 * and a double click or a held key acts once.
 */
export function ActionButton({ disabled, onClick, ...rest }: ActionProps) {
  return (
    <Button
      {...rest}
      aria-disabled={disabled}
      onClick={({ detail }) => disabled || detail > 1 || onClick()}
      onKeyDown={(event) => event.key === 'Enter' && event.repeat && event.preventDefault()}
    />
  );
}

const ICON_PATHS = {
  close: 'M4 4l8 8M12 4l-8 8',
  download: 'M8 2v8M4.5 7L8 10.5 11.5 7M3 13.5h10',
};

interface IconProps {
  icon: keyof typeof ICON_PATHS;
  label: string;
  disabled?: boolean;
  onClick(): void;
}

export function IconButton({ icon, label, ...rest }: IconProps) {
  return (
    <Button className="icon" aria-label={label} title={label} {...rest}>
      <svg viewBox="0 0 16 16" width="1.1em" height="1.1em" aria-hidden="true">
        <path
          d={ICON_PATHS[icon]}
          fill="none"
          stroke="currentColor"
          strokeWidth="1.5"
          strokeLinecap="round"
          strokeLinejoin="round"
        />
      </svg>
    </Button>
  );
}
