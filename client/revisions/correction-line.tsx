import type { CorrectionStatus } from '../../shared/corrections.ts';
import { formatCount, formatCountOf } from '../../shared/format.ts';
import { call, pipelineUrl } from '../connection/http.ts';
import { Button } from '../controls/buttons.tsx';
import { Failure } from '../controls/notice.tsx';
import { useAction } from '../hooks/use-action.ts';
import { usePipeline } from '../pipeline/context.ts';

export function CorrectionLine({ correction, onResumed }: { correction: CorrectionStatus; onResumed(): void }) {
  const { id, state, read, readings, written, topic, problem } = correction;
  const { info, canEdit } = usePipeline();
  const { busy, error, run } = useAction();
  const acceptLoss = problem?.code === 'range_lost';
  const resume = () =>
    call(pipelineUrl(info.name, `corrections/${id}/resume`), { body: { acceptLoss } }).then(onResumed);
  return (
    <div className="correction row compact">
      <span role="status" className={`pill ${{ running: 'caution', finished: 'good', failed: 'failure' }[state]}`}>
        {{ running: 'correcting', finished: 'corrected', failed: 'stopped' }[state]}
      </span>
      <span>
        {formatCountOf(written, 'record')} written to <b>{topic}</b>
      </span>
      {state === 'running' && (
        <progress aria-label={`Compared so far, of ${formatCount(readings)}`} value={read} max={readings || 1} />
      )}
      {state === 'failed' && canEdit && (
        <Button disabled={busy} onClick={() => run(resume)}>
          {acceptLoss ? 'Go on with what is left' : 'Go on'}
        </Button>
      )}
      <Failure
        message={
          error ?? (acceptLoss ? 'The source has lost readings that were still to be corrected.' : problem?.message)
        }
      />
    </div>
  );
}
