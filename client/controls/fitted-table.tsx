import { type ReactNode, useLayoutEffect, useRef } from 'react';
import { useListener } from '../hooks/use-listener.ts';

/** Whether it fits depends on the bands and the values as well as on the screen, so it has to be measured. */
function fit(table: HTMLTableElement | null): void {
  if (!table) return;
  table.classList.remove('stacked');
  table.classList.toggle('stacked', table.offsetWidth > table.parentElement!.clientWidth);
}

/** A table that never scrolls sideways: if it is too wide, each row wraps and shows its cells' `data-label`. */
export function FittedTable({ label, children }: { label: string; children: ReactNode }) {
  const table = useRef<HTMLTableElement>(null);
  const refit = () => fit(table.current);
  useLayoutEffect(refit);
  useListener('resize', refit);
  return (
    <div>
      <table ref={table} className="table" aria-label={label}>
        {children}
      </table>
    </div>
  );
}
