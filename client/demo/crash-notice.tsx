import { formatCount, formatCountOf } from '../../shared/format.ts';
import { DockedNotice } from '../controls/notice.tsx';
import { usePreference } from '../hooks/local-storage.ts';
import { usePipeline } from '../pipeline/context.ts';

/** How the newest crash is going. Its result stays, in every view and across reloads, until it is dismissed. */
export function CrashNotice() {
  const { name, demo } = usePipeline().info;
  const [dismissed, setDismissed] = usePreference<number | null>(`dismissed-crash.${name}`, null);
  const crash = demo?.crashes?.at(-1);
  if (!crash || crash.killedAt === dismissed) return null;
  const { killedAt, resumedAt, audit, failure } = crash;
  const dismiss = () => setDismissed(killedAt);
  if (failure) {
    return (
      <DockedNotice isAlert tone="failure" title="The topics were not compared." onDismiss={dismiss}>
        {failure}
      </DockedNotice>
    );
  }
  // While the worker is down, the pipeline's own notice says why.
  if (!resumedAt) return null;
  if (!audit) {
    return (
      <DockedNotice key={killedAt} isAlert tone="caution" title="A new worker has aborted the open transaction.">
        It is catching up. Then the topics are compared.
      </DockedNotice>
    );
  }
  const { compared, lost, repeated } = audit;
  return (
    <DockedNotice
      isAlert
      tone={lost + repeated > 0 ? 'failure' : 'good'}
      title={`${formatCount(lost)} lost, ${formatCount(repeated)} repeated.`}
      onDismiss={dismiss}
    >
      The source got {formatCountOf(compared, 'record')} before, during and after the crash. A separate reader looked
      for each in the output topics.
    </DockedNotice>
  );
}
