import { clamp, type Range, shareOf } from '../charts/scale.ts';
import type { RuleState } from '../page/pipeline-context.ts';

interface Props {
  range: Range;
  value: number;
  kind: RuleState | 'draft';
  /** The side of the line that its label is on; null for no label. */
  side: 'left' | 'right' | null;
}

/** A threshold's line on the histogram. One beyond the range stays at the edge. */
export function Marker({ range, value, kind, side }: Props) {
  const share = clamp(shareOf(range, value), 0, 1);
  const inward = share > 0.92 ? 'left' : share < 0.08 ? 'right' : side;
  return (
    <div className="histogram-marker" data-kind={kind} style={{ left: `${share * 100}%` }}>
      {side && (
        <span data-side={inward}>
          {value < range[0] && '← '}
          {kind}
          {value > range[1] && ' →'}
        </span>
      )}
    </div>
  );
}
