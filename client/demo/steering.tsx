import { useRef, useState } from 'react';
import type { DemoInfo } from '../../shared/demo.ts';
import { formatCount } from '../../shared/format.ts';
import { Button } from '../controls/buttons.tsx';
import { DockedFailure } from '../controls/notice.tsx';
import { usePipeline } from '../pipeline/context.ts';
import { useSteer } from './use-steer.ts';

const RATES = [5, 24, 1000];
const FASTEST_RATE = 500_000;

/** The demo's speed and what can be injected, behind one button. */
export function Steering({ demo }: { demo: DemoInfo }) {
  const { canChange } = usePipeline();
  const { error, steer } = useSteer();
  const [isOpen, setOpen] = useState(false);
  const opener = useRef<HTMLButtonElement>(null);
  const rates = [...new Set([...RATES, demo.maxRate ?? FASTEST_RATE, demo.rate])].sort((a, b) => a - b);
  return (
    <fieldset
      className="steering"
      tabIndex={-1}
      onBlur={({ currentTarget, relatedTarget }) => currentTarget.contains(relatedTarget) || setOpen(false)}
      onKeyDown={({ key }) => {
        if (key !== 'Escape') return;
        setOpen(false);
        opener.current?.focus();
      }}
    >
      <Button ref={opener} aria-expanded={isOpen} onClick={() => setOpen(!isOpen)}>
        Demo <span aria-hidden="true">▾</span>
      </Button>
      {isOpen && (
        <fieldset className="steering-panel overlay" disabled={!canChange}>
          <select
            className="field"
            aria-label="Speed"
            value={demo.rate}
            onChange={(event) => steer({ rate: Number(event.target.value) })}
          >
            {rates.map((rate) => (
              <option key={rate} value={rate}>
                {formatCount(rate)} readings a second
              </option>
            ))}
          </select>
          <Button onClick={() => steer({ inject: 'spike' })}>Send a spike</Button>
          <Button onClick={() => steer({ inject: 'bad-record' })}>Send a bad record</Button>
        </fieldset>
      )}
      <DockedFailure title="The demo is unchanged." message={error} />
    </fieldset>
  );
}
