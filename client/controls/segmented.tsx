interface Props<T extends string> {
  label: string;
  /** The text of each choice. */
  choices: Partial<Record<T, string>>;
  value: T | null;
  onChange(value: T): void;
}

export function Segmented<T extends string>({ label, choices, value, onChange }: Props<T>) {
  return (
    <fieldset className="segmented" aria-label={label}>
      {(Object.keys(choices) as T[]).map((choice) => (
        <button key={choice} type="button" aria-pressed={choice === value} onClick={() => onChange(choice)}>
          {choices[choice]}
        </button>
      ))}
    </fieldset>
  );
}
