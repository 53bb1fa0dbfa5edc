import { useState } from 'react';
import { formatCountOf } from '../../shared/format.ts';
import { ownKeyCount } from '../../shared/rule-parts.ts';
import type { KeyThresholds, WindowSpec } from '../../shared/window.ts';
import { call, pipelineUrl } from '../connection/http.ts';
import { Failure } from '../controls/notice.tsx';
import { NumberField } from '../controls/parsed-field.tsx';
import { useAction } from '../controls/use-action.ts';
import { usePipeline } from '../page/pipeline-context.ts';
import { useDraft } from '../rule/use-draft.ts';

interface Props {
  window: WindowSpec;
  /** Of the readings in the table. */
  pin: string | undefined;
  onDone(): void;
}

/** Drafts a threshold for every key at once. Like any draft, it is previewed and applied in the rule bar. */
export function OwnPercentiles({ window, pin, onDone }: Props) {
  const { info, rule, canChange } = usePipeline();
  const { editor, drafted, changes } = useDraft();
  const [percentile, setPercentile] = useState(95);
  const [index, setIndex] = useState(rule.bands.length - 2);
  const [skipped, setSkipped] = useState(0);
  const { busy, error, run } = useAction();
  const give = async () => {
    const body = { ...window, pin, percentile, index };
    const given = await call<KeyThresholds>(pipelineUrl(info.name, 'key-thresholds'), { body });
    editor.edit({ keys: { ...drafted.keys, ...given.keys } });
    setSkipped(given.skipped);
  };
  return (
    <>
      <div className="row pushed">
        <Failure message={error} />
        <button type="button" className="button" disabled={busy || !canChange || !pin} onClick={() => run(give)}>
          Give each key its own percentile
        </button>
        <NumberField
          label="Percentile"
          minChars={2}
          value={percentile}
          allows={(value) => value >= 0 && value <= 100}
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
        <button
          type="button"
          className="button"
          disabled={!canChange || ownKeyCount(drafted) === 0}
          onClick={() => {
            editor.edit({ keys: {} });
            setSkipped(0);
          }}
        >
          Clear own thresholds
        </button>
        <button type="button" className="button primary" disabled={!changes.keys} onClick={onDone}>
          Review the draft
        </button>
      </div>
      <p className="keys-skipped caution" role="status">
        {skipped > 0 &&
          `Left out ${formatCountOf(skipped, 'key')} whose percentile would pass a neighbouring threshold.`}
      </p>
    </>
  );
}
