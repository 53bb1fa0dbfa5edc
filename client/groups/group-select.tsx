import { useMemo } from 'react';
import { groupText } from '../pipeline/labels.tsx';
import { useGroups } from './use-groups.ts';

interface Props {
  label: string;
  /** The text for no group in particular. */
  none: string;
  value: string | null;
  className?: string;
  title?: string;
  onChange(group: string | null): void;
}

/** A native select, which finds one of 1,000 groups by its first letters. Values are JSON, as any text may be a group. */
export function GroupSelect({ label, none, value, className = '', title, onChange }: Props) {
  const { names } = useGroups();
  const options = useMemo(
    () =>
      names.map((name) => (
        <option key={name} value={JSON.stringify(name)}>
          {groupText(name)}
        </option>
      )),
    [names],
  );
  return (
    <select
      className={`field ${className}`}
      aria-label={label}
      title={title}
      value={JSON.stringify(value)}
      onChange={({ target }) => onChange(JSON.parse(target.value))}
    >
      <option value="null">{none}</option>
      {options}
    </select>
  );
}
