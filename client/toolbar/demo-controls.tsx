import type { DemoAction } from '../../shared/api.ts';
import { formatCount } from '../../shared/format.ts';
import { call, pipelineUrl } from '../connection/http.ts';
import { Button } from '../controls/buttons.tsx';
import { DockedFailure } from '../controls/notice.tsx';
import { useAction } from '../hooks/use-action.ts';
import { usePipeline } from '../pipeline/context.ts';

const RATES = [5, 24, 1000, 500_000];

export function DemoControls() {
  const { info, canEdit, canChange } = usePipeline();
  const { error, run } = useAction();
  if (!info.demo || !canEdit) return null;

  const sendAction = (body: DemoAction) => run(() => call(pipelineUrl(info.name, 'demo'), { body }));
  const rates = [...new Set([...RATES, info.demo.rate])].sort((a, b) => a - b);
  return (
    <fieldset className="demo row pushed" aria-label="Demo" disabled={!canChange}>
      <select
        className="field"
        aria-label="Speed"
        title="Readings a second"
        value={info.demo.rate}
        onChange={(event) => sendAction({ rate: Number(event.target.value) })}
      >
        {rates.map((rate) => (
          <option key={rate} value={rate}>
            {formatCount(rate)}/s
          </option>
        ))}
      </select>
      <Button title="Inject a spike" onClick={() => sendAction({ inject: 'spike' })}>
        Spike
      </Button>
      <Button title="Inject a bad record" onClick={() => sendAction({ inject: 'bad-record' })}>
        Bad record
      </Button>
      <DockedFailure title="The demo is unchanged." message={error} />
    </fieldset>
  );
}
