import type { PipelineConfig } from '../../shared/pipeline.ts';
import type { ReadSettings } from '../../shared/read.ts';
import type { Problem } from '../../shared/status.ts';
import type { Log } from '../core/log.ts';
import { type Detection, describeRead, labelsOf } from '../formats/detect.ts';
import { detectSource } from '../sources/detect.ts';
import type { RuleLog } from '../state/rule-log.ts';

/** Detects how to read a source, and has all workers and instances agree once there is enough to be sure. */
export class ReadSettler {
  detection: Detection | undefined;
  /** Where the outcome is saved. A pipeline that only watches has none. */
  ruleLog: RuleLog | undefined;
  private told = '';
  private warned = '';
  /** By code, since the examples in a message change as records arrive. */
  private readonly doubts = new Set<string>();

  constructor(
    private readonly config: PipelineConfig,
    private readonly log: Log,
  ) {}

  async detect(): Promise<Detection | undefined> {
    const { config, ruleLog } = this;
    const guess = this.detection?.read;
    if (!ruleLog?.detected && !this.detection?.settled) {
      this.detection = await detectSource(config, (doubt) => this.explain(doubt));
      this.warn(this.detection?.notes);
    }
    if (ruleLog && !ruleLog.detected && this.detection?.settled) {
      const { registry: _mayHoldSecrets, ...read } = this.detection.read;
      await ruleLog.proposeDetected(read);
    }
    if (ruleLog?.detected) {
      const { unit = ruleLog.detected.unit, registry } = config.read;
      this.detection = { read: { ...ruleLog.detected, unit, registry }, settled: true };
    }
    this.tell();
    if (guess) this.warnOfChange(guess);
    return this.detection;
  }

  private explain({ code, message }: Problem): void {
    if (!this.doubts.has(code)) this.log.warn(message);
    this.doubts.add(code);
  }

  private warn(notes: string[] = []): void {
    const message = notes.join(' ');
    if (message !== '' && message !== this.warned) this.log.warn(message);
    this.warned = message;
  }

  /** A topic's first readings cannot wait for more, so they are judged by a guess that may not hold. */
  private warnOfChange(guess: ReadSettings): void {
    const [was, is] = [labelsOf(guess).value, this.detection && labelsOf(this.detection.read).value];
    if (!was || !is || was === is) return;
    this.log.warn(
      `The value is now ${is}, but the first readings were judged by ${was}. Give --value to rule that out.`,
    );
  }

  private tell(): void {
    if (!this.detection || 'generator' in this.config.source) return;
    const message = `Reading ${describeRead(this.detection.read)}.`;
    if (message !== this.told) this.log.info(message);
    this.told = message;
  }
}
