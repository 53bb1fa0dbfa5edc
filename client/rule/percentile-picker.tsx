import { useState } from 'react';
import { formatValue } from '../../shared/format.ts';
import { NumberField } from '../controls/parsed-field.tsx';
import { usePipeline } from '../page/pipeline-context.ts';
import { useDraft } from './use-draft.ts';

const OFFERED = [5, 50, 95, 99];

/** Sets a threshold from the distribution: at a percentile, or so that a share of the readings lies above it. */
export function PercentilePicker({ percentiles, index }: { percentiles: number[]; index: number }) {
  const { rule, canChange } = usePipeline();
  const { editor } = useDraft();
  const [top, setTop] = useState(5);
  const at = (percent: number) => percentiles[Math.round(percent * 10)];
  const isOffered = (percent: number) => canChange && at(percent) !== undefined && editor.allows(index, at(percent)!);
  const choose = (percent: number) => {
    if (!isOffered(percent)) return;
    editor.drag(index, at(percent)!);
    editor.release();
  };
  const target = rule.bands[index + 1] + (index + 2 < rule.bands.length ? ' and above' : '');
  return (
    <div className="row">
      {OFFERED.map((percent) => (
        <button
          key={percent}
          type="button"
          className="button"
          title={
            at(percent) === undefined
              ? undefined
              : `${percent}% of the readings are at most ${formatValue(at(percent)!)}`
          }
          disabled={!isOffered(percent)}
          onClick={() => choose(percent)}
        >
          p{percent}
        </button>
      ))}
      <span className="row">
        <span className="muted">Send the top</span>
        <NumberField
          label="Top share in percent"
          minChars={1}
          value={top}
          disabled={!canChange}
          allows={(share) => share > 0 && share < 100}
          onChange={setTop}
          onEnter={() => choose(100 - top)}
        />
        <button
          type="button"
          className="button clipped"
          aria-label={`Send the top ${top}% to ${target}`}
          disabled={!isOffered(100 - top)}
          onClick={() => choose(100 - top)}
        >
          % to {target}
        </button>
      </span>
    </div>
  );
}
