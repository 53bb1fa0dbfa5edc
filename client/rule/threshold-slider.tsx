import { type PointerEvent, useEffect, useEffectEvent, useRef } from 'react';
import { clamp, type Range, roundTo, shareOf, spread, stepOf, valueAt } from '../charts/scale.ts';

const HANDLE_PIXELS = 24;
/** A finger drags only from this near the threshold, and once it has gone this far sideways. Otherwise it scrolls. */
const TOUCH_REACH_PIXELS = 28;
const TOUCH_SLOP_PIXELS = 8;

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

/** A handle on the histogram. An unseen native slider takes the keyboard, but not the pointer: it jumps to any touch. */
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
  const grip = useRef<HTMLDivElement>(null);
  const press = useRef<{ x: number; y: number; isDrag: boolean }>(null);
  const value = thresholds[index]!;
  const step = stepOf(range);
  const places = thresholds.map((threshold) => clamp(shareOf(range, threshold), 0, 1) * width);
  const handles = spread(places, HANDLE_PIXELS, width);
  const handle = handles[index]!;
  const left = index > 0 ? (handles[index - 1]! + handle) / 2 : -HANDLE_PIXELS / 2;
  const right = index + 1 < handles.length ? (handle + handles[index + 1]!) / 2 : width + HANDLE_PIXELS / 2;

  const xOf = ({ clientX }: PointerEvent) => clientX - input.current!.getBoundingClientRect().left;
  const move = (event: PointerEvent) => {
    const start = press.current;
    if (!start || !event.isPrimary) return;
    start.isDrag ||= Math.abs(event.clientX - start.x) > Math.max(TOUCH_SLOP_PIXELS, Math.abs(event.clientY - start.y));
    if (start.isDrag) onDrag(roundTo(valueAt(range, clamp(xOf(event) / width, 0, 1)), step));
  };
  const begin = (event: PointerEvent) => {
    const isMouse = event.pointerType === 'mouse';
    if (event.button !== 0 || !event.isPrimary || (!isMouse && Math.abs(xOf(event) - handle) > TOUCH_REACH_PIXELS))
      return;
    event.currentTarget.setPointerCapture(event.pointerId);
    press.current = { x: event.clientX, y: event.clientY, isDrag: isMouse };
    if (!isMouse) return;
    // The arrow keys go on from where the mouse lets go.
    event.preventDefault();
    input.current!.focus({ preventScroll: true });
    move(event);
  };
  const end = () => {
    press.current = null;
    onRelease();
  };

  // A screen reader ends a change with the native `change` event, for which React has no prop.
  const release = useEffectEvent(onRelease);
  useEffect(() => {
    const listening = new AbortController();
    input.current!.addEventListener('change', () => release(), listening);
    // Or Chrome takes a quick drag for a fling, and the tap that follows for its end.
    const preventFling = (event: TouchEvent) => press.current?.isDrag && event.cancelable && event.preventDefault();
    grip.current!.addEventListener('touchmove', preventFling, { signal: listening.signal, passive: false });
    return () => listening.abort();
  }, []);

  return (
    <>
      <input
        ref={input}
        type="range"
        className="histogram-slider"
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
        onBlur={onRelease}
      />
      <div
        ref={grip}
        className="histogram-grip"
        style={{ left, width: right - left }}
        hidden={disabled}
        onPointerDown={begin}
        onPointerMove={move}
        onLostPointerCapture={end}
      />
      <span className={isDraft ? 'histogram-handle drafted' : 'histogram-handle'} style={{ left: handle }} />
    </>
  );
}
