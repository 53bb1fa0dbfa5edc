import { formatCountOf } from '../../shared/format.ts';
import { KeyName, keyText } from '../controls/labels.tsx';
import { toggled } from '../page/view.ts';

const MAX_CHIPS = 4;

/** A button to let go of each chosen key if they are few, and one for all of them. */
export function ChosenKeys({ chosen, onChoose }: { chosen: string[]; onChoose(keys: string[]): void }) {
  return (
    <>
      {chosen.length <= MAX_CHIPS &&
        chosen.map((key) => (
          <button
            key={key}
            type="button"
            className="button key-chip"
            aria-label={`Stop choosing ${keyText(key)}`}
            onClick={() => onChoose(toggled(chosen, key))}
          >
            <span className="clipped">
              <KeyName name={key} />
            </span>{' '}
            ×
          </button>
        ))}
      {chosen.length > 1 && (
        <button type="button" className="button all-keys" onClick={() => onChoose([])}>
          Only {formatCountOf(chosen.length, 'key')} ×
        </button>
      )}
    </>
  );
}
