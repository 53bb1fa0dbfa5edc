import type { ReadSettings } from '../../shared/read-settings.ts';
import { labelsOf } from '../detect/propose.ts';
import type { Plan } from '../model/plan.ts';
import { Notifier } from '../notify/notifier.ts';
import type { Labels } from '../notify/wording.ts';
import { openEpisodesIn } from '../worker/watch/live.ts';
import type { Alarms } from './alarms/alarms.ts';
import type { Prepared } from './start/prepare.ts';

export function messageLabelsOf({ name, pageUrl, read: given }: Plan, read: ReadSettings = given): Labels {
  const { value, unit } = labelsOf(read);
  return { pipeline: name, pageUrl, value, unit, zone: read.zone };
}

/** Gives the notifier the commit point and the mutes. */
export function notifierOf(prepared: Prepared, alarms: Alarms, failed: (error: unknown) => void): Notifier {
  const { plan, partitions, log, detector, commitPoint, job } = prepared;
  return new Notifier({
    plan,
    partitions,
    log,
    failed,
    labels: () => messageLabelsOf(plan, detector.detection?.read),
    isMuted: (event) => alarms.isMuted(event),
    hasMutes: () => alarms.mutes().length > 0,
    openAlarms: () => alarms.open(),
    async read() {
      const progress = await commitPoint.progress(job, 'written');
      return { progress, alarms: openEpisodesIn(progress, plan.name, Number.POSITIVE_INFINITY) };
    },
  });
}
