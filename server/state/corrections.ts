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
  accept(event: CorrectionEvent): void {
    if (event.kind === 'asked') {
      const { correction } = event;
      // Two instances may have settled the same request at different moments. The first stands.
      if (!this.has(correction.id)) this.set(correction.id, { correction });
      return;
    }
    const logged = this.get(event.id);
    const hasFinished = logged?.outcome?.problem === null;
    if (!logged || hasFinished) return;
    logged.outcome = event.kind === 'ended' ? event.outcome : undefined;
    if (event.kind === 'resumed') logged.correction.acceptLoss ||= event.acceptLoss;
  }
}
