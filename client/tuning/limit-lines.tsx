import { type PointerEvent, useRef } from 'react';
import { thresholdsOf } from '../../shared/thresholds.ts';
import { clearingValue } from '../../shared/watch-text.ts';
import { clampedYOf, draggedValueAt, type Plot } from '../charts/plot.ts';
import { MAX_HANDLE_CHARS } from '../charts/rule-lines.tsx';
import { useListener } from '../hooks/use-listener.ts';
import { usePipeline } from '../pipeline/context.ts';
import { groupText } from '../pipeline/labels.tsx';
import { ownerOf, thresholdsIn } from '../rule/settings.ts';
import { useDraft } from '../rule/use-draft.ts';
import type { DraftedWatch } from '../watches/watch-draft.ts';
import { formOf, type WatchForm } from '../watches/watch-form.ts';

export interface Limit {
  id: string;
  /** Its group, where the chart has several. */
  name?: string;
  value: number;
  inForce?: number;
  /** The value that ends an alarm. */
  clears?: number;
  set(value: number): void;
}

const limitsIn = ({ limit }: WatchForm) => (Array.isArray(limit) ? limit : [[null, limit] as const]);

/** What decides the watch's alarms among the readings on show: its own limits, or the thresholds of its bands. */
export function useLimits({ id, now }: DraftedWatch, form: WatchForm): Limit[] {
  const { rule, group } = usePipeline();
  const { editor, drafted } = useDraft();
  const { kind, field, bands, limit, deadband } = form;
  if (bands) {
    const isWatched = (band: number) => bands.includes(rule.bands[band]!);
    const edges = [...thresholdsOf(rule.threshold).keys()].filter((index) => isWatched(index) !== isWatched(index + 1));
    const owners = group === null ? [null, ...Object.keys({ ...rule.groups, ...drafted.groups })] : [group];
    return owners.flatMap((own) =>
      edges.map((index) => ({
        id: JSON.stringify([own, index]),
        name: owners.length === 1 ? undefined : own === null ? 'shared' : groupText(own),
        value: thresholdsIn(drafted, own)[index]!,
        inForce: thresholdsIn(rule, own)[index],
        set: (value: number) =>
          editor.allows(index, value, own) &&
          editor.edit({ ...ownerOf(own), index }, editor.unlessInherited(index, value, own)),
      })),
    );
  }
  const saved = new Map<string | null, unknown>(now && now.value === field ? limitsIn(formOf(now)) : []);
  return limitsIn(form).flatMap(([own, value], at) =>
    typeof value === 'number' && (own === null || group === null || own === group)
      ? {
          id: JSON.stringify(own),
          name: own !== null && group === null ? groupText(own) : undefined,
          value,
          inForce: (saved.get(own) ?? saved.get(group) ?? saved.get(null)) as number | undefined,
          clears: typeof deadband === 'number' && deadband > 0 ? clearingValue(kind, value, deadband) : undefined,
          set: (next: number) =>
            editor.editWatch(id, { ...form, limit: Array.isArray(limit) ? limit.with(at, [own!, next]) : next }),
        }
      : [],
  );
}

export function LimitLine({ plot, limit: { name, value, inForce, clears, set } }: { plot: Plot; limit: Limit }) {
  const { isUp } = usePipeline();
  const { isBusy } = useDraft();
  /** The value before the drag, which Escape goes back to. */
  const before = useRef<number>(null);
  useListener('keydown', ({ key }) => {
    if (key !== 'Escape' || before.current === null) return;
    set(before.current);
    before.current = null;
  });
  const topOf = (at: number) => clampedYOf(plot, at);
  const press = (event: PointerEvent<HTMLElement>) => {
    // A finger on the line itself is scrolling the page.
    if (event.button !== 0 || (event.pointerType !== 'mouse' && event.target === event.currentTarget)) return;
    event.stopPropagation();
    event.currentTarget.setPointerCapture(event.pointerId);
    before.current = value;
  };
  const drag = ({ currentTarget, clientY }: PointerEvent<HTMLElement>) => {
    if (before.current === null) return;
    const { top } = currentTarget.parentElement!.getBoundingClientRect();
    set(draggedValueAt(plot, clientY - top));
  };
  const isDraft = value !== inForce;
  const fits = String(value).length <= MAX_HANDLE_CHARS;
  return (
    <>
      {clears !== undefined && (
        <div
          className="limit-clears"
          style={{ top: Math.min(topOf(value), topOf(clears)), height: Math.abs(topOf(value) - topOf(clears)) }}
        />
      )}
      {inForce !== undefined && <div className="limit-in-force" style={{ top: topOf(inForce) }} />}
      <div
        className={isUp && !isBusy ? 'rule-line draggable' : 'rule-line'}
        data-state={isDraft ? 'draft' : 'in force'}
        style={{ top: topOf(value) }}
        onPointerDown={press}
        onPointerMove={drag}
        onLostPointerCapture={() => {
          before.current = null;
        }}
      >
        {name && <span className="rule-line-name">{name}</span>}
        <span className="rule-line-value">{fits ? value : '↕'}</span>
      </div>
    </>
  );
}
