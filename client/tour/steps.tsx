import type { ReactNode } from 'react';
import { formatCountOf, formatValue } from '../../shared/format.ts';
import { thresholdsOf } from '../../shared/thresholds.ts';
import { useStatus } from '../connection/use-live.ts';
import { Button } from '../controls/buttons.tsx';
import { Failure } from '../controls/notice.tsx';
import { useSteer } from '../demo/use-steer.ts';
import { type PipelineContextValue, usePipeline } from '../pipeline/context.ts';

interface TourStep {
  title: string;
  /** The accessible name of the part of the page that it is about. */
  about: string;
  /** `start` scrolls that part to the top, for a step that is also about what lies below it. */
  scrollsTo?: ScrollLogicalPosition;
  text: ReactNode;
  action?: ReactNode;
}

function BadRecord() {
  const { rejected } = useStatus(usePipeline().store).totals;
  const { error, steer } = useSteer();
  return (
    <>
      <Button onClick={() => steer({ inject: 'bad-record' })}>Send a bad record</Button>
      <output className="muted">{formatCountOf(rejected, 'record')} rejected so far</output>
      <Failure message={error} />
    </>
  );
}

/** A generator may also run under a rule of one's own, so the words follow the rule and the outputs. */
function splitText({ info, rule }: PipelineContextValue): ReactNode {
  const [lowest, highest] = [rule.bands[0], rule.bands.at(-1)];
  const thresholds = thresholdsOf(rule.threshold);
  const [least, greatest] = [formatValue(thresholds[0]!), formatValue(thresholds.at(-1)!)];
  const [above, below] =
    rule.equal === 'high'
      ? [`At ${greatest} or above`, `below ${least}`]
      : [`Above ${greatest}`, `at ${least} or below`];
  const main = info.outputs.find(({ main }) => main)?.name;
  return (
    <>
      Every reading is compared with the threshold. {above} it goes to <b>{highest}</b>, and {below} to <b>{lowest}</b>.{' '}
      {main && (
        <>
          The <b>main output</b>, here {main}, has the readings that the pipeline is for.{' '}
        </>
      )}
      A <b>side output</b> keeps what a filter would throw away, as a stream of its own.
    </>
  );
}

const REJECTED: TourStep = {
  title: 'A rejected record',
  about: 'Flow',
  text: (
    <>
      A record with a word where its number should be is neither high nor low. It stops nothing and is not dropped: it
      goes to the side output <b>rejected</b>. Send one, then click the count of rejected to see it with the reason.
    </>
  ),
  action: <BadRecord />,
};

const RULE: TourStep = {
  title: 'Change the rule',
  about: 'Rule',
  text: (
    <>
      Type another threshold. The <b>preview</b> runs it over past readings, and counts those that would change side.
      Choose <b>Apply</b>, and it holds from the next reading on, with no restart.
    </>
  ),
};

const CRASH: TourStep = {
  title: 'Exactly once',
  about: 'Demo',
  scrollsTo: 'start',
  text: (
    <>
      Choose <b>Crash</b> to kill a worker halfway through writing. The charts mark the outage. Then a separate reader
      compares the source with the outputs, and counts what was lost or repeated.
    </>
  ),
};

export const stepsOf = (pipeline: PipelineContextValue): TourStep[] => [
  { title: 'Main and side outputs', about: 'Flow', text: splitText(pipeline) },
  REJECTED,
  RULE,
  ...(pipeline.info.demo?.crashes ? [CRASH] : []),
];
