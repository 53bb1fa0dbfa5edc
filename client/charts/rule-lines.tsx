import { type CSSProperties, type PointerEvent, useRef } from 'react';
import { thresholdsOf } from '../../shared/thresholds.ts';
import { usePipeline } from '../pipeline/context.ts';
import { keyText } from '../pipeline/labels.tsx';
import { ownThresholds } from '../rule/settings.ts';
import { useDraft } from '../rule/use-draft.ts';
import { remPixels } from './axes.tsx';
import { type Plot, yOf } from './plot.ts';
import { clamp, roundTo, spread, stepOf } from './scale.ts';
import { borders } from './step-lines.tsx';
import { coreValueAt } from './value-axis.ts';

/** Lines for more keys than this would bury the readings. */
const MAX_KEY_LINES = 6;
/** A longer handle would hide the newest readings. */
const MAX_HANDLE_CHARS = 6;
const HANDLE_REM = 1.2;

/** Still exact: a round threshold of many digits fits its handle as `5e12`. */
function shortText(value: number): string {
  const [plain, power] = [String(value), value.toExponential().replace('+', '')];
  return plain.length > MAX_HANDLE_CHARS && power.length <= MAX_HANDLE_CHARS ? power : plain;
}

/** What lies over a chart's readings: thresholds to drag, the draft, and those of the keys on the chart. */
export function RuleLines({ plot, band, keys }: { plot: Plot; band: number | null; keys: string[] }) {
  const { rule, ruleState, isUp, keyColours } = usePipeline();
  const { editor, drafted } = useDraft();
  /** The pointer that is dragging. */
  const held = useRef<number>(null);
  const current = thresholdsOf(rule.threshold);
  const topOf = (value: number) => clamp(yOf(plot, value), 0, plot.height);
  const withOwn = keys.filter((key) => ownThresholds(drafted, key));
  const highestFirst = [...thresholdsOf(drafted.threshold).entries()]
    .filter(([index]) => borders(band, index))
    .reverse();
  const handleTops = spread(
    highestFirst.map(([, value]) => topOf(value)),
    HANDLE_REM * remPixels(),
    plot.height,
  );

  const press = (event: PointerEvent<HTMLElement>) => {
    // A finger on the line itself is scrolling the page.
    const isOnHandle = (event.target as Element).matches('.rule-line-value');
    if (event.button !== 0 || (event.pointerType !== 'mouse' && !isOnHandle)) return;
    event.stopPropagation();
    event.currentTarget.setPointerCapture(event.pointerId);
    held.current = event.pointerId;
  };
  const release = () => {
    held.current = null;
    editor.release();
  };
  const drag = (index: number, event: PointerEvent<HTMLElement>) => {
    if (event.pointerId !== held.current) return;
    const { top } = event.currentTarget.parentElement!.getBoundingClientRect();
    const value = coreValueAt(plot.values, 1 - (event.clientY - top) / plot.height);
    editor.drag(index, roundTo(value, stepOf(plot.values.core)));
  };

  return (
    <>
      {withOwn.length <= MAX_KEY_LINES &&
        withOwn.flatMap((key, place) =>
          ownThresholds(drafted, key)!.map((value, index) => {
            if (!borders(band, index)) return null;
            const isDraft = value !== ownThresholds(rule, key)?.[index];
            const color = isDraft ? 'var(--draft)' : keyColours.of(key);
            return (
              <div
                key={`${value} ${key}`}
                className="rule-line own"
                style={{ top: topOf(value), color, '--column': place % 3 } as CSSProperties}
              >
                <span className="rule-line-name clipped">
                  {keyText(key)} {value}
                </span>
              </div>
            );
          }),
        )}
      {highestFirst.map(([index, value], place) => {
        const state = value !== current[index] ? 'draft' : ruleState;
        const name = state === 'draft' || state === 'requested' ? state : withOwn.length > 0 && 'other keys';
        const beyond = value > plot.values.range[1] ? ' ↑' : value < plot.values.range[0] ? ' ↓' : '';
        const text = `${shortText(value)}${beyond}`;
        const fits = text.length <= MAX_HANDLE_CHARS;
        return (
          <div
            key={rule.bands[index]}
            className={isUp ? 'rule-line draggable' : 'rule-line'}
            data-state={state}
            style={{ top: topOf(value), '--shift': `${handleTops[place]! - topOf(value)}px` } as CSSProperties}
            onPointerDown={press}
            onPointerMove={(event) => drag(index, event)}
            onLostPointerCapture={release}
          >
            {(name || !fits) && (
              <span className="rule-line-name">
                {name} {!fits && text}
              </span>
            )}
            <span className="rule-line-value">{fits ? text : '↕'}</span>
          </div>
        );
      })}
    </>
  );
}
