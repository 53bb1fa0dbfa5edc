import { useEffect, useEffectEvent, useRef } from 'react';
import { clamp, type Range, roundTo, shareOf, stepOf } from '../charts/scale.ts';

const STEPS_BY_KEY: Record<string, number> = {
  ArrowRight: 1,
  ArrowUp: 1,
  ArrowLeft: -1,
  ArrowDown: -1,
  PageUp: 10,
  PageDown: -10,
};

interface Props {
  label: string;
  range: Range;
  /** All of them, since each slider takes the pointer only where its own is the nearest. */
  thresholds: number[];
  index: number;
  isDraft: boolean;
  disabled?: boolean;
  onDrag(value: number): void;
  onRelease(): void;
}

/** A native slider as large as the histogram, unseen but for its handle. */
export function ThresholdSlider({ label, range, thresholds, index, isDraft, disabled, onDrag, onRelease }: Props) {
  const input = useRef<HTMLInputElement>(null);
  const value = thresholds[index]!;
  const step = stepOf(range);
  const percent = (at: number) => clamp(shareOf(range, at), 0, 1) * 100;
  const left = percent((value + (thresholds[index - 1] ?? Number.NEGATIVE_INFINITY)) / 2);
  const right = percent((value + (thresholds[index + 1] ?? Number.POSITIVE_INFINITY)) / 2);

  // React has no name for the native `change`, which is also how a screen reader lets go.
  const release = useEffectEvent(onRelease);
  useEffect(() => {
    const listening = new AbortController();
    input.current!.addEventListener('change', () => release(), listening);
    return () => listening.abort();
  }, []);

  return (
    <>
      <input
        ref={input}
        type="range"
        className="histogram-slider"
        style={{ clipPath: `inset(0 ${100 - right}% 0 ${left}%)` }}
        aria-label={label}
        aria-valuetext={String(value)}
        min={range[0]}
        max={range[1]}
        step="any"
        value={value}
        disabled={disabled}
        onChange={(event) => onDrag(roundTo(event.target.valueAsNumber, step))}
        onKeyDown={(event) => {
          const steps = STEPS_BY_KEY[event.key];
          if (!steps) return;
          event.preventDefault();
          onDrag(roundTo(value + steps * step * (event.shiftKey ? 10 : 1), step));
        }}
        onKeyUp={onRelease}
        onPointerUp={onRelease}
        onBlur={onRelease}
      />
      <span
        className={isDraft ? 'histogram-handle drafted' : 'histogram-handle'}
        style={{ left: `${percent(value)}%` }}
      />
    </>
  );
}
