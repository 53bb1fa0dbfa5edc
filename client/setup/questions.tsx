import { useId } from 'react';
import { KAFKA_KEY } from '../../shared/read-defaults.ts';
import { READ_SETTINGS, type ReadSettings, type SettingName } from '../../shared/read-settings.ts';
import type { Sample } from '../../shared/setup.ts';
import { ActionButton } from '../controls/buttons.tsx';

function describeValue(name: SettingName, value: unknown): string {
  const { kind, choices } = READ_SETTINGS[name];
  if (value === null) return 'None';
  if (value === KAFKA_KEY) return "The Kafka record's key";
  const isField = kind === 'field' || kind === 'fields';
  const parts = [value].flat().map((part) => (isField && typeof part === 'number' ? `column ${part}` : String(part)));
  return choices?.[String(value)] ?? parts.join(isField ? ' + ' : ', ');
}

/** A choice in the words of the form's fields, such as `Date order · Day first`. */
const describeChoice = (read: ReadSettings): string =>
  (Object.entries(read) as [SettingName, unknown][])
    .map(([name, value]) => `${READ_SETTINGS[name].label} · ${describeValue(name, value)}`)
    .join('; ');

interface Props {
  question: Sample['questions'][number];
  /** While the sample is read again, its questions may no longer apply. */
  isStale: boolean;
  onChoose(read: ReadSettings): void;
}

/** What the sample does not prove, with a button for each answer. */
export function OpenQuestion({ question: { cause, choices, isRequired }, isStale, onChoose }: Props) {
  const id = useId();
  const title =
    choices.length > 0
      ? isRequired
        ? 'Choose one.'
        : 'You may choose.'
      : isRequired
        ? 'This cannot be read.'
        : 'Note.';
  return (
    <fieldset className="notice stack setup-asked" data-tone={isRequired ? 'caution' : 'plain'} aria-labelledby={id}>
      <p id={id}>
        <b>{title}</b> {cause}
      </p>
      {choices.length > 0 && (
        <div className="setup-answers">
          {choices.map(({ read, example }) => (
            <ActionButton key={JSON.stringify(read)} disabled={isStale} onClick={() => onChoose(read)}>
              <span>{describeChoice(read)}</span> {example && <code>{example}</code>}
            </ActionButton>
          ))}
        </div>
      )}
    </fieldset>
  );
}
