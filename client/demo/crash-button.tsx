import { type Crash, isOver } from '../../shared/demo.ts';
import { call, pipelineUrl } from '../connection/http.ts';
import { ActionButton } from '../controls/buttons.tsx';
import { DockedFailure } from '../controls/notice.tsx';
import { useAction } from '../hooks/use-action.ts';
import { usePipeline } from '../pipeline/context.ts';

export function CrashButton({ newest }: { newest: Crash | undefined }) {
  const { info, canChange } = usePipeline();
  const { busy, error, run } = useAction();
  const isUnderWay = !!newest && !isOver(newest);
  return (
    <>
      <ActionButton
        title="Kill a worker in the middle of a transaction, and count what is lost"
        disabled={busy || isUnderWay || !canChange}
        onClick={() => run(() => call(pipelineUrl(info.name, 'demo/crash'), { body: {} }))}
      >
        Crash
      </ActionButton>
      <DockedFailure title="Nothing has crashed." message={error} />
    </>
  );
}
