import { useState } from 'react';
import { formatValue } from '../../shared/format.ts';
import { Button } from '../controls/buttons.tsx';
import { DockedNotice } from '../controls/notice.tsx';
import { NumberField } from '../controls/parsed-field.tsx';
import { isInvalid, numberWhere, type Typed } from '../controls/typed.ts';
import { usePipeline } from '../pipeline/context.ts';
import { useDraft } from './use-draft.ts';

const OFFERED = [5, 50, 95, 99];
const parseShare = numberWhere((share) => share > 0 && share < 100, 'Write a number above 0 and below 100.');

/** Sets a threshold from the distribution: at a percentile, or so that a share of the readings lies above it. */
export function PercentilePicker({ percentiles, index }: { percentiles: number[]; index: number }) {
  const { rule, group, isUp } = usePipeline();
  const { editor } = useDraft();
  const [top, setTop] = useState<Typed<number>>(5);
  const at = (percent: number) => percentiles[Math.round(percent * 10)];
  const isOffered = (percent: number) => isUp && at(percent) !== undefined && editor.allows(index, at(percent)!, group);
  const choose = (percent: number) => {
    if (!isOffered(percent)) return;
    editor.drag(index, at(percent)!, group);
    editor.release();
  };
  const belowTop = isInvalid(top) ? Number.NaN : 100 - top;
  const target = rule.bands[index + 1] + (index + 2 < rule.bands.length ? ' and above' : '');
  return (
    <div className="row compact">
      {OFFERED.map((percent) => (
        <Button
          key={percent}
          title={
            at(percent) === undefined
              ? undefined
              : `${percent}% of the readings are at most ${formatValue(at(percent)!)}`
          }
          disabled={!isOffered(percent)}
          onClick={() => choose(percent)}
        >
          p{percent}
        </Button>
      ))}
      <span className="row">
        <span className="muted">Send the top</span>
        <NumberField<number>
          label="Top share in percent"
          minChars={1}
          value={top}
          disabled={!isUp}
          parse={parseShare}
          onChange={setTop}
          onEnter={() => choose(belowTop)}
        />
        <Button
          className="clipped"
          aria-label={`Send the top ${isInvalid(top) ? top.text : top}% to ${target}`}
          disabled={!isOffered(belowTop)}
          onClick={() => choose(belowTop)}
        >
          % to {target}
        </Button>
      </span>
      {isInvalid(top) && top.text && (
        <DockedNotice tone="caution" title="The top share is not valid.">
          {top.problem}
        </DockedNotice>
      )}
    </div>
  );
}
