import { useState } from 'react';
import { KAFKA_KEY, MAX_JOINED_FIELDS } from '../../shared/read-defaults.ts';
import type { Field, ReadSettings } from '../../shared/read-settings.ts';
import { type Choice, Select } from './fields.tsx';

interface Props {
  label: string;
  value: ReadSettings['key'];
  fields: Choice<Field>[];
  /** Choices that cannot be joined with a field. */
  alone: Choice<Field | null>[];
  isUnclear: boolean;
  onChange(value: ReadSettings['key']): void;
}

/** A key or a time, with a list for each field that it is made of. */
export function JoinedFields({ label, value, fields, alone, isUnclear, onChange }: Props) {
  const [isAdding, setAdding] = useState(false);
  const parts = [value ?? []].flat();
  const canAdd = parts.length > 0 && value !== KAFKA_KEY && parts.length < Math.min(MAX_JOINED_FIELDS, fields.length);

  function choose(at: number, field: Field | null) {
    setAdding(false);
    if (at === 0 && alone.some(([choice]) => choice === field)) return onChange(field);
    const next = [...new Set(field === null ? parts.toSpliced(at, 1) : parts.toSpliced(at, 1, field))];
    onChange(next.length > 1 ? next : next[0]);
  }

  const later = [...parts.slice(1), ...(isAdding && canAdd ? [undefined] : [])];
  return (
    <div className="setup-joined stack">
      <Select<Field | null | undefined>
        {...{ label, isUnclear }}
        value={Array.isArray(value) ? value[0] : value}
        choices={[...alone, ...fields]}
        onChange={(field) => choose(0, field ?? null)}
      />
      {[...later.entries()].map(([index, part]) => (
        <Select<Field | null | undefined>
          key={index}
          label={`${label}, field ${index + 2}`}
          value={part}
          choices={[[null, 'None'], ...fields.filter(([field]) => field === part || !parts.includes(field))]}
          autoFocus={part === undefined}
          onChange={(field) => choose(index + 1, field ?? null)}
        />
      ))}
      {canAdd && !isAdding && (
        <button type="button" className="muted" onClick={() => setAdding(true)}>
          Add a field to the {label.toLowerCase()}
        </button>
      )}
    </div>
  );
}
