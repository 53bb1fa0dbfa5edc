import { DURATION, watchOf } from '../../shared/rule-parts.ts';
import { NumberField, ParsedField } from '../controls/parsed-field.tsx';
import { usePipeline } from '../page/pipeline-context.ts';
import { useDraft } from './use-draft.ts';

export function WatchFields({ onInvalidText }: { onInvalidText(invalid: boolean): void }) {
  const { rule, canChange } = usePipeline();
  const { editor, drafted } = useDraft();
  const watch = watchOf(drafted);
  const watchBand = (band: string) => editor.edit({ watch: band ? { ...watch, band } : null });
  const shared = { disabled: !canChange || !drafted.watch, onInvalidText, minChars: 2 };
  return (
    <div className="row">
      <span className="muted">Watch</span>
      <select
        className="field"
        aria-label="Watched band"
        value={drafted.watch?.band ?? ''}
        disabled={!canChange}
        onChange={(event) => watchBand(event.target.value)}
      >
        <option value="">nothing</option>
        {rule.bands.toReversed().map((band) => (
          <option key={band}>{band}</option>
        ))}
      </select>
      <span className="muted">deadband</span>
      <NumberField
        {...shared}
        label="Deadband"
        title="How far past the threshold a value must go to close an episode"
        value={watch.deadband}
        allows={(deadband) => deadband >= 0}
        onChange={(deadband) => editor.edit({ watch: { ...watch, deadband } })}
      />
      <span className="muted">hold</span>
      <ParsedField
        {...shared}
        label="Hold"
        title="How long an episode must last to count, such as 90s, 60m, 2h or 1d"
        value={watch.hold}
        accept={(hold) => {
          if (DURATION.test(hold)) editor.edit({ watch: { ...watch, hold } });
          return DURATION.test(hold);
        }}
      />
    </div>
  );
}
