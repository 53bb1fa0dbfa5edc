import { useEffect, useEffectEvent, useRef } from 'react';
import { clamp, type Range, roundTo, shareOf, spread, stepOf } from '../charts/scale.ts';

/** As in the style sheet: the slider is this much wider than the plot. */
const THUMB_PIXELS = 28;
const HANDLE_PIXELS = 24;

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
  /** Of the histogram's plot, in pixels. */
  width: number;
  /** All of them, since each slider takes the pointer only where its own is the nearest. */
  thresholds: number[];
  index: number;
  isDraft: boolean;
  disabled?: boolean;
  onDrag(value: number): void;
  onRelease(): void;
}

/** A native slider as large as the histogram, unseen but for its handle. */
export function ThresholdSlider({
  label,
  range,
  width,
  thresholds,
  index,
  isDraft,
  disabled,
  onDrag,
  onRelease,
}: Props) {
  const input = useRef<HTMLInputElement>(null);
  const value = thresholds[index]!;
  const step = stepOf(range);
  const places = thresholds.map((threshold) => clamp(shareOf(range, threshold), 0, 1) * width);
  const handles = spread(places, HANDLE_PIXELS, width);
  const handle = handles[index]!;
  const left = index > 0 ? (handles[index - 1]! + handle + THUMB_PIXELS) / 2 : 0;
  const right = index + 1 < handles.length ? width - (handle + handles[index + 1]! - THUMB_PIXELS) / 2 : 0;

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
        style={{ clipPath: `inset(0 ${right}px 0 ${left}px)` }}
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
      <span className={isDraft ? 'histogram-handle drafted' : 'histogram-handle'} style={{ left: handle }} />
    </>
  );
}
