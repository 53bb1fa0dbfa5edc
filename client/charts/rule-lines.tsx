import { type CSSProperties, type PointerEvent, useRef } from 'react';
import { usePipeline } from '../pipeline/context.ts';
import { groupText, keyText } from '../pipeline/labels.tsx';
import { groupCount, ownThresholds, thresholdsIn } from '../rule/settings.ts';
import { useDraft } from '../rule/use-draft.ts';
import { remPixels } from './axes.tsx';
import { clampedYOf, draggedValueAt, type Plot } from './plot.ts';
import { spread } from './scale.ts';
import { borders } from './step-lines.tsx';

/** Lines for more keys and groups than this would bury the readings. */
const MAX_OWN_LINES = 6;
/** A longer handle would hide the newest readings. */
export const MAX_HANDLE_CHARS = 6;
const HANDLE_REM = 1.2;

/** Still exact: a round threshold of many digits fits its handle as `5e12`. */
function shortText(value: number): string {
  const [plain, power] = [String(value), value.toExponential().replace('+', '')];
  return plain.length > MAX_HANDLE_CHARS && power.length <= MAX_HANDLE_CHARS ? power : plain;
}

/** What lies over a chart's readings: thresholds to drag, the draft, and those of the keys and groups on the chart. */
export function RuleLines({ plot, band, keys }: { plot: Plot; band: number | null; keys: string[] }) {
  const { rule, group, ruleState, isUp, keyColours } = usePipeline();
  const { editor, drafted } = useDraft();
  /** The pointer that is dragging. */
  const held = useRef<number>(null);
  const current = thresholdsIn(rule, group);
  const topOf = (value: number) => clampedYOf(plot, value);
  const showsGroups = group === null && groupCount(drafted) > 0;
  const withOwn = [
    ...Object.keys(showsGroups ? drafted.groups! : {}).map((name) => ({ part: 'group', group: name }) as const),
    ...keys.map((key) => ({ part: 'key', key }) as const).filter((owner) => ownThresholds(drafted, owner)),
  ];
  const others = showsGroups ? 'other groups' : withOwn.length > 0 && 'other keys';
  const highestFirst = [...thresholdsIn(drafted, group).entries()].filter(([index]) => borders(band, index)).reverse();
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
    editor.drag(index, draggedValueAt(plot, event.clientY - top), group);
  };

  return (
    <>
      {withOwn.length <= MAX_OWN_LINES &&
        withOwn.flatMap((owner, place) =>
          ownThresholds(drafted, owner)!.map((value, index) => {
            if (!borders(band, index)) return null;
            const isDraft = value !== ownThresholds(rule, owner)?.[index];
            const [name, colour] =
              owner.part === 'key'
                ? [keyText(owner.key), keyColours.of(owner.key)]
                : [groupText(owner.group), 'var(--muted)'];
            const color = isDraft ? 'var(--draft)' : colour;
            return (
              <div
                key={`${value} ${owner.part} ${name}`}
                className="rule-line own"
                style={{ top: topOf(value), color, '--column': place % 3 } as CSSProperties}
              >
                <span className="rule-line-name clipped">
                  {name} {value}
                </span>
              </div>
            );
          }),
        )}
      {highestFirst.map(([index, value], place) => {
        const state = value !== current[index] ? 'draft' : ruleState;
        const name = state === 'draft' || state === 'requested' ? state : others;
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
