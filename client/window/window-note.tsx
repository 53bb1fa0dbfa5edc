import type { ReactNode } from 'react';
import { formatCount, formatCountOf, formatDateTime } from '../../shared/format.ts';
import type { Coverage } from '../../shared/window.ts';
import { Failure } from '../controls/notice.tsx';
import { usePipeline } from '../pipeline/context.ts';
import type { Answer } from './window-query.ts';

const CUT_SHORT = {
  memory: 'Cut short: no more readings fit in memory. Choose a narrower range.',
  source: 'Cut short: the source no longer holds the earlier readings.',
};

const WITHOUT_PROCESS = 'The process function is not run again, so any readings that it rejected count here.';

/** Where readings carry no time, their position in the source stands for it. */
export const timeText = (at: number, isTimed: boolean, format = formatDateTime) =>
  isTimed ? format(at) : `position ${formatCount(at)}`;

interface Props {
  answer: Answer<{ covered: Coverage }> & { isCurrent: boolean };
  children?: ReactNode;
}

/** Which readings an answer covers, or how far the reading of them has come. */
export function WindowNote({ answer: { data, error, progress, isCurrent }, children }: Props) {
  const { isReadable, info } = usePipeline();
  if (!isReadable && !isCurrent) return 'There is nothing to read just now.';
  if (error) return <Failure message={error} />;
  if (!data || !isCurrent)
    return (
      <span>
        Reading the source… {!!progress?.readings && formatCountOf(progress.readings, 'reading')}{' '}
        {progress?.share != null && <progress aria-label="Read so far" value={progress.share} />}
      </span>
    );
  const { readings, from, to, timed, cutShort } = data.covered;
  const span =
    from === null || to === null
      ? ''
      : timed
        ? ` from ${formatDateTime(from)} to ${formatDateTime(to)}`
        : ', in their order since they carry no time';
  return (
    <span>
      {cutShort && <b className="caution">{CUT_SHORT[cutShort]} </b>}
      {formatCountOf(readings, 'reading')}
      {span}. {info.hasProcessFunction && `${WITHOUT_PROCESS} `}
      {children}
    </span>
  );
}
