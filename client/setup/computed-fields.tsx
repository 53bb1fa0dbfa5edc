import { useRef } from 'react';
import type { Sample } from '../../shared/setup.ts';
import { Button, IconButton } from '../controls/buttons.tsx';
import { ExpressionField, SettledTextField } from './fields.tsx';
import { type Derived, mistakeOf } from './use-derived.ts';

interface Props {
  label: string;
  derived: Derived;
  mistakes: Sample['mistakes'] | undefined;
}

export function ComputedFields({ label, derived, mistakes }: Props) {
  const addButton = useRef<HTMLButtonElement>(null);
  return (
    <fieldset className="setup-computed stack" aria-label={label}>
      {derived.rows.map((row, index) => (
        <fieldset key={row.id} className="setup-computed-row" aria-label={`Computed field ${index + 1}`}>
          <SettledTextField
            label="Field name"
            placeholder="such as total"
            autoCapitalize="off"
            autoFocus
            value={row.nameText}
            problem={derived.nameProblemOf(row)}
            onChange={(text) => derived.setName(row, text)}
          />
          <ExpressionField
            label="Expression"
            placeholder="such as price * qty"
            value={row.expression}
            problem={mistakeOf(row, mistakes)}
            onChange={(text) => derived.setExpression(row, text)}
          />
          <IconButton
            icon="close"
            label={`Remove ${row.nameText || 'this field'}`}
            onClick={() => {
              derived.remove(row);
              addButton.current?.focus();
            }}
          />
        </fieldset>
      ))}
      {derived.rows.length > 0 && (
        <p className="muted small">
          Choose it as Value or Group, or use it in another expression. <code>previous(price)</code> is the price in the
          key's last reading. Write a name with spaces or signs as <code>field('T (degC)')</code>.
        </p>
      )}
      <Button ref={addButton} onClick={derived.add}>
        Add a computed field
      </Button>
    </fieldset>
  );
}
