import type { ReactNode } from 'react';
import { formatCount, formatCountOf, formatRow } from '../../shared/format.ts';
import type { Coverage, WindowProgress } from '../../shared/window.ts';
import { Failure } from '../controls/notice.tsx';
import { usePipeline } from '../pipeline/context.ts';
import { groupText } from '../pipeline/labels.tsx';
import { useZone } from '../zone/use-zone.ts';
import type { WindowAnswer } from './use-window.ts';

const CUT_SHORT = 'Cut short: the source no longer holds the earlier readings.';
const WITHOUT_PROCESS = 'The process function is not run again, so any readings that it rejected count here.';

/** How far the reading of a window has come. */
export function ReadSoFar({ progress }: { progress: WindowProgress | undefined }) {
  return (
    <span>
      Reading the source… {progress?.share != null && <progress aria-label="Read so far" value={progress.share} />}{' '}
      {!!progress?.readings && `${formatCount(progress.readings)} read`}
    </span>
  );
}

interface Props {
  answer: WindowAnswer<{ covered: Coverage }>;
  /** The range is named already, as "the last hour" is. */
  omitsTimes?: boolean;
  /** How many were rejected. They are counted apart, so that the bands' counts add up. */
  rejected?: number;
  children?: ReactNode;
}

/** Which readings an answer covers, or how far the reading of them has come. */
export function WindowNote({ answer, omitsTimes, rejected = 0, children }: Props) {
  const { data, window, error, progress, isCurrent } = answer;
  const { isReadable, info } = usePipeline();
  const zone = useZone();
  if (!isReadable && !isCurrent) return 'There is nothing to read just now.';
  if (error) return <Failure message={error} />;
  if (!data || !isCurrent) return <ReadSoFar progress={progress} />;
  const { readings, from, to, timed, cutShort, partial, firsts, underFormerSettings, uncertainPrevious } = data.covered;
  if (partial)
    return (
      <span>
        <b className="caution">Partial: only the newest part of this range.</b>{' '}
        {isReadable && <ReadSoFar progress={progress} />}
      </span>
    );
  const span =
    omitsTimes || from === null || to === null
      ? ''
      : timed
        ? ` from ${zone.dateTime(from)} to ${zone.dateTime(to)} ${zone.name}`
        : ` from ${formatRow(from)} to ${formatRow(to)}, which carry no time`;
  return (
    <span>
      {cutShort && <b className="caution">{CUT_SHORT} </b>}
      {!!underFormerSettings && (
        <b className="caution">
          The read settings changed after {formatCountOf(underFormerSettings, 'reading')} here, so those may have been
          sent elsewhere.{' '}
        </b>
      )}
      {!!uncertainPrevious && (
        <b className="caution">
          A program still writes to a rotated file, so the previous values of{' '}
          {formatCountOf(uncertainPrevious, 'reading')} here are not known for certain. Have it reopen the file.{' '}
        </b>
      )}
      {formatCountOf(readings - rejected, 'reading')}
      {window?.group !== undefined && ` of ${groupText(window.group)}`}
      {span}
      {rejected > 0 && `, and ${formatCount(rejected)} rejected`}.{' '}
      {!!firsts && `${formatCount(firsts)} had no previous one in the source, and stood in for it. `}
      {info.hasProcessFunction && `${WITHOUT_PROCESS} `}
      {children}
    </span>
  );
}
