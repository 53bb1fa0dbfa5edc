import { useState } from 'react';
import { type Crash, isOver } from '../../shared/demo.ts';
import { formatCount, formatCountOf } from '../../shared/format.ts';
import { call, pipelineUrl } from '../connection/http.ts';
import { ActionButton } from '../controls/buttons.tsx';
import { DockedFailure, DockedNotice } from '../controls/notice.tsx';
import { useAction } from '../hooks/use-action.ts';
import { usePipeline } from '../pipeline/context.ts';

function CrashNotice({ crash: { resumedAt, audit, failure } }: { crash: Crash }) {
  if (failure) return <DockedFailure title="The topics were not compared." message={failure} />;
  // While the worker is down, the pipeline's own notice says why.
  if (!resumedAt) return null;
  if (!audit) {
    return (
      <DockedNotice isAlert tone="caution" title="A new worker has aborted the open transaction.">
        It is catching up. Then the topics are compared.
      </DockedNotice>
    );
  }
  const { compared, lost, repeated } = audit;
  return (
    <DockedNotice
      key="audit"
      isAlert
      tone={lost + repeated > 0 ? 'failure' : 'good'}
      title={`${formatCount(lost)} lost, ${formatCount(repeated)} repeated.`}
    >
      The source got {formatCountOf(compared, 'record')} before, during and after the crash. A separate reader looked
      for each in the output topics.
    </DockedNotice>
  );
}

export function CrashButton({ newest }: { newest: Crash | undefined }) {
  const { info, canChange } = usePipeline();
  const { busy, error, run } = useAction();
  const isUnderWay = !!newest && !isOver(newest);
  const [overAtOpening] = useState(isUnderWay ? undefined : newest?.killedAt);
  return (
    <>
      <ActionButton
        title="Kill a worker in the middle of a transaction, and count what is lost"
        disabled={busy || isUnderWay || !canChange}
        onClick={() => run(() => call(pipelineUrl(info.name, 'demo/crash'), { body: {} }))}
      >
        Crash
      </ActionButton>
      {newest && newest.killedAt !== overAtOpening && <CrashNotice key={newest.killedAt} crash={newest} />}
      <DockedFailure title="Nothing has crashed." message={error} />
    </>
  );
}
