import type { DemoInfo } from '../../shared/demo.ts';
import { formatCount } from '../../shared/format.ts';
import { Button } from '../controls/buttons.tsx';
import { Menu } from '../controls/menu.tsx';
import { DockedFailure } from '../controls/notice.tsx';
import { usePipeline } from '../pipeline/context.ts';
import { useSteer } from './use-steer.ts';

const RATES = [5, 24, 1000];
const FASTEST_RATE = 500_000;

/** The demo's speed and what can be injected, behind one button. */
export function Steering({ demo }: { demo: DemoInfo }) {
  const disabled = !usePipeline().canChange;
  const { error, steer } = useSteer();
  const rates = [...new Set([...RATES, demo.maxRate ?? FASTEST_RATE, demo.rate])].sort((a, b) => a - b);
  return (
    <>
      <Menu face="Demo" side="right">
        <select
          className="field"
          aria-label="Speed"
          disabled={disabled}
          value={demo.rate}
          onChange={(event) => steer({ rate: Number(event.target.value) })}
        >
          {rates.map((rate) => (
            <option key={rate} value={rate}>
              {formatCount(rate)} readings a second
            </option>
          ))}
        </select>
        <Button disabled={disabled} onClick={() => steer({ inject: 'spike' })}>
          Send a spike
        </Button>
        <Button disabled={disabled} onClick={() => steer({ inject: 'bad-record' })}>
          Send a bad record
        </Button>
      </Menu>
      <DockedFailure title="The demo is unchanged." message={error} />
    </>
  );
}
