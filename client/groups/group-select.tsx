import { groupText } from '../pipeline/labels.tsx';
import { useGroups } from './use-groups.ts';

interface Props {
  label: string;
  /** The text for no group in particular. */
  none: string;
  value: string | null;
  onChange(group: string | null): void;
}

export function GroupSelect({ label, none, value, onChange }: Props) {
  return (
    <select
      className="field"
      aria-label={label}
      value={JSON.stringify(value)}
      onChange={({ target }) => onChange(JSON.parse(target.value))}
    >
      {[null, ...useGroups().names].map((group) => (
        <option key={JSON.stringify(group)} value={JSON.stringify(group)}>
          {group === null ? none : groupText(group)}
        </option>
      ))}
    </select>
  );
}
