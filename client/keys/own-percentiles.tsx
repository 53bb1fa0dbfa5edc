import { useState } from 'react';
import { formatCountOf } from '../../shared/format.ts';
import { thresholdsOf } from '../../shared/thresholds.ts';
import type { KeyThresholds } from '../../shared/window.ts';
import { call, pipelineUrl } from '../connection/http.ts';
import { ActionButton, Button } from '../controls/buttons.tsx';
import { DockedFailure, Failure } from '../controls/notice.tsx';
import { NumberField } from '../controls/parsed-field.tsx';
import { isInvalid, numberWhere, type Typed } from '../controls/typed.ts';
import { useAction } from '../hooks/use-action.ts';
import { usePipeline } from '../pipeline/context.ts';
import type { NewValues } from '../rule/rule-draft.ts';
import { useDraft } from '../rule/use-draft.ts';
import { useWindows } from '../window/use-window.ts';

const parsePercentile = numberWhere((value) => value >= 0 && value <= 100, 'Write a number from 0 to 100.');

interface Props {
  /** Of the readings in the table. */
  pin: string | undefined;
  onDone(): void;
}

/** Drafts a threshold for every key at once. Like any draft, it is previewed and applied in the rule bar. */
export function OwnPercentiles({ pin, onDone }: Props) {
  const { allKeys } = useWindows();
  const { info, rule, isUp } = usePipeline();
  const { editor, draft, drafted, changes } = useDraft();
  const [percentile, setPercentile] = useState<Typed<number>>(95);
  const [index, setIndex] = useState(rule.bands.length - 2);
  const [skipped, setSkipped] = useState(0);
  const { busy, error, run } = useAction();
  const give = async () => {
    const body = { ...allKeys, pin, percentile, index };
    const given = await call<KeyThresholds>(pipelineUrl(info.name, 'key-thresholds'), { body });
    const { group } = allKeys;
    // Only the reply knows what each key inherits while several groups are shown.
    const indexes = info.group && group === undefined ? [...thresholdsOf(rule.threshold).keys()] : [index];
    editor.editAll(
      Object.entries(given.keys).flatMap(([key, own]) =>
        indexes.map((at): NewValues[0] => [{ part: 'key', key, group, index: at }, thresholdsOf(own)[at]]),
      ),
    );
    setSkipped(given.skipped);
  };
  const problem = isInvalid(percentile) ? `Percentile: ${percentile.problem}` : draft.problem;
  return (
    <>
      <div className="row pushed">
        <Failure message={error} />
        <ActionButton disabled={busy || !isUp || !pin || isInvalid(percentile)} onClick={() => run(give)}>
          Give each key its own percentile
        </ActionButton>
        <NumberField<number>
          label="Percentile"
          minChars={2}
          value={percentile}
          parse={parsePercentile}
          onChange={setPercentile}
        />
        {rule.bands.length > 2 && (
          <select
            className="field"
            aria-label="Band that it starts"
            value={index}
            onChange={(event) => setIndex(Number(event.target.value))}
          >
            {rule.bands.slice(1).map((band, at) => (
              <option key={band} value={at}>
                for {band}
              </option>
            ))}
          </select>
        )}
        <ActionButton
          disabled={!isUp || drafted.keys.count === 0}
          onClick={() => {
            editor.clearKeys();
            setSkipped(0);
          }}
        >
          Clear own thresholds{allKeys.group !== undefined && ' in all groups'}
        </ActionButton>
        <Button className="primary" disabled={!changes.keyChanges} onClick={onDone}>
          Review the draft
        </Button>
      </div>
      <p className="keys-skipped caution" role="status">
        {skipped > 0 &&
          `Left out ${formatCountOf(skipped, 'key')} whose percentile would pass a neighbouring threshold.`}
      </p>
      <DockedFailure title="Not valid." message={problem} />
    </>
  );
}
