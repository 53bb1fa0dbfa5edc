import type { Correction, CorrectionOutcome } from '../model/correction.ts';

export type CorrectionEvent =
  | { kind: 'asked'; correction: Correction }
  | { kind: 'ended'; id: string; outcome: CorrectionOutcome }
  | { kind: 'resumed'; id: string; acceptLoss?: boolean };

export interface LoggedCorrection {
  correction: Correction;
  /** Undefined while it runs. */
  outcome?: CorrectionOutcome;
}

/** The corrections of a run by id, oldest first. They follow from the rule log alone, so all instances agree. */
export class CorrectionLog extends Map<string, LoggedCorrection> {
  /** The one that has taken the same readings of a revision to the same topic, so that this would repeat records there. */
  repeatedBy({ id, revision, topic, topicId, filter, partitions }: Correction): Correction | undefined {
    if (revision === null) return undefined;
    const meets = ({ partition, spans }: Correction['partitions'][number]) =>
      partitions.some(
        (own) =>
          own.partition === partition && own.spans[0]!.from < spans.at(-1)!.to && spans[0]!.from < own.spans.at(-1)!.to,
      );
    const target = JSON.stringify([revision, topic, topicId, filter]);
    return Array.from(this.values(), ({ correction }) => correction).find(
      (other) =>
        other.id !== id &&
        JSON.stringify([other.revision, other.topic, other.topicId, other.filter]) === target &&
        other.partitions.some(meets),
    );
  }

  accept(event: CorrectionEvent): void {
    if (event.kind === 'asked') {
      const { correction } = event;
      // Two instances may have settled the same request at different moments, or two people the same repair. The first stands.
      if (!this.has(correction.id) && !this.repeatedBy(correction)) this.set(correction.id, { correction });
      return;
    }
    const logged = this.get(event.id);
    const hasFinished = logged?.outcome?.problem === null;
    if (!logged || hasFinished) return;
    logged.outcome = event.kind === 'ended' ? event.outcome : undefined;
    if (event.kind === 'resumed') logged.correction.acceptLoss ||= event.acceptLoss;
  }
}
