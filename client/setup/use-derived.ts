import { useState } from 'react';
import { COMPUTED_NAME, COMPUTED_NAME_ADVICE } from '../../shared/read-defaults.ts';
import type { Field, ReadSettings } from '../../shared/read-settings.ts';
import type { Sample } from '../../shared/setup.ts';
import { newRequestId } from '../connection/http.ts';
import { isInvalid, parseDuration } from '../controls/typed.ts';
import type { Choice } from './fields.tsx';

export const DERIVED_TITLE = 'Groups, computed fields and late readings';

interface ComputedRow {
  id: string;
  /** As it was typed. */
  nameText: string;
  /** The last name that could be used, so that a slip does not undo the choice of this field as value or group. */
  name?: string;
  expression: string;
}

export type Derived = ReturnType<typeof useDerived>;

/** The computed fields and "Late after" as they are typed. A value or group in `given` follows its computed field. */
export function useDerived(given: ReadSettings, setGiven: (given: ReadSettings) => void) {
  const [rows, setRows] = useState<ComputedRow[]>([]);
  const [lateText, setLate] = useState('');
  const late = lateText ? parseDuration(lateText) : undefined;
  const named = rows.filter((row): row is Required<ComputedRow> => row.name !== undefined);

  const change = ({ id }: ComputedRow, part: Partial<ComputedRow>) =>
    setRows(rows.map((row) => (row.id === id ? { ...row, ...part } : row)));

  function follow({ name }: ComputedRow, next?: string) {
    const followed = { ...given };
    for (const role of ['value', 'group'] as const) {
      if (name === undefined || given[role] !== name) continue;
      if (next === undefined) delete followed[role];
      else followed[role] = next;
    }
    setGiven(followed);
  }

  function nameProblemOf({ id, nameText, name, expression }: ComputedRow): string | undefined {
    if (nameText === '') return name !== undefined || expression.trim() ? 'Give it a name.' : undefined;
    if (!COMPUTED_NAME.test(nameText)) return `${COMPUTED_NAME_ADVICE}.`;
    return named.some((other) => other.id !== id && other.name === nameText) ? 'Another has this name.' : undefined;
  }

  // Checked on each render and not in `setName`, since a name also becomes usable when another row gives it up.
  const renamed = rows.find((row) => row.nameText !== '' && row.nameText !== row.name && !nameProblemOf(row));
  if (renamed) {
    change(renamed, { name: renamed.nameText });
    follow(renamed, renamed.nameText);
  }

  return {
    rows,
    lateText,
    lateProblem: isInvalid(late) ? late.problem : undefined,
    setLate,
    nameProblemOf,
    read: {
      compute: named.length > 0 ? Object.fromEntries(named.map((row) => [row.name, row.expression])) : undefined,
      late: isInvalid(late) ? undefined : late,
    } satisfies ReadSettings,
    choices: named.map(({ name }): Choice<Field> => [name, `${name} · computed`]),
    /** Stays the same when a computed field is renamed. */
    identityOf: (field: Field | undefined) => named.find(({ name }) => name === field)?.id ?? field,
    isComplete: (mistakes: Sample['mistakes']) => !rows.some((row) => nameProblemOf(row) || mistakeOf(row, mistakes)),
    add: () => setRows([...rows, { id: newRequestId(), nameText: '', expression: '' }]),
    setExpression: (row: ComputedRow, expression: string) => change(row, { expression }),
    setName: (row: ComputedRow, nameText: string) => change(row, { nameText }),
    remove(row: ComputedRow) {
      setRows(rows.filter(({ id }) => id !== row.id));
      follow(row);
    },
  };
}

export const mistakeOf = ({ name }: ComputedRow, mistakes: Sample['mistakes'] = {}): string | undefined =>
  name && mistakes[`read.compute.${name}`];
