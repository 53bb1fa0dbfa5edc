import { type FocusEvent, type PointerEvent, useEffect, useMemo, useRef, useState } from 'react';

/** The hold ends after this long without input, or a pointer left over the list would freeze its order. */
const HOLD_MS = 20_000;
const MAX_HELD_ROWS = 200;

interface Held<Row> {
  row: Row;
  /** It is no longer among the rows, and only keeps its place. */
  isGone: boolean;
}

function merged<Row extends { id: string }>(held: Held<Row>[], rows: Row[]): Held<Row>[] {
  const added = new Map(rows.map((row) => [row.id, row]));
  const kept = held.map(({ row }) => {
    const next = added.get(row.id);
    added.delete(row.id);
    return { row: next ?? row, isGone: !next };
  });
  return [...kept, ...[...added.values()].map((row) => ({ row, isGone: false }))].slice(0, MAX_HELD_ROWS);
}

/**
 * While the pointer or the keyboard is at work in the element that gets `holder`, rows keep their places, and new ones
 * come last. `rows` must keep its identity until it changes. Rows of another `subject` replace them at once.
 */
export function useHeld<Row extends { id: string }>(rows: Row[], subject?: string) {
  const current = useMemo(() => merged([], rows), [rows]);
  const [held, setHeld] = useState<{ from: Row[]; rows: Held<Row>[]; subject?: string } | null>(null);
  if (held && held.subject !== subject) setHeld(null);
  else if (held && held.from !== rows) setHeld({ from: rows, rows: merged(held.rows, rows), subject });
  const timer = useRef<number>(undefined);
  useEffect(() => () => clearTimeout(timer.current), []);

  const release = () => setHeld(null);
  const hold = () => {
    if (!held) setHeld({ from: rows, rows: current, subject });
    clearTimeout(timer.current);
    timer.current = window.setTimeout(release, HOLD_MS);
  };
  const holder = {
    onPointerMove: hold,
    onPointerDown: hold,
    onKeyUp: hold,
    // A finger leaves each time that it is lifted.
    onPointerLeave: ({ pointerType }: PointerEvent) => pointerType === 'touch' || release(),
    onBlur: ({ currentTarget, relatedTarget }: FocusEvent) =>
      currentTarget.contains(relatedTarget) || currentTarget.matches(':hover') || release(),
  };
  return { rows: held?.rows ?? current, holder };
}
