import type { PipelineConfig } from '../../shared/pipeline.ts';
import type { ReadSettings } from '../../shared/read.ts';
import type { Log } from '../core/log.ts';
import { type Detection, labelsOf } from '../formats/detect.ts';
import { detectSource } from '../sources/detect.ts';
import type { RuleLog } from '../state/rule-log.ts';

export function describeRead(read: ReadSettings): string {
  const { format, key, time, value } = labelsOf(read);
  return `${format} with key ${key ?? 'none'}, time ${time ?? 'none'} and value ${value ?? 'none'}`;
}

/** Detects how to read a source, and has all workers and instances agree once there is enough to be sure. */
export class ReadSettler {
  detection: Detection | undefined;
  /** Where the outcome is saved. A pipeline that only watches has none. */
  ruleLog: RuleLog | undefined;
  private told = '';

  constructor(
    private readonly config: PipelineConfig,
    private readonly log: Log,
  ) {}

  async detect(): Promise<Detection | undefined> {
    const { config, ruleLog } = this;
    if (!ruleLog?.detected && !this.detection?.settled) this.detection = await detectSource(config);
    if (ruleLog && !ruleLog.detected && this.detection?.settled) {
      const { registry: _mayHoldSecrets, ...read } = this.detection.read;
      await ruleLog.proposeDetected(read);
    }
    if (ruleLog?.detected) {
      const { unit = ruleLog.detected.unit, registry } = config.read;
      this.detection = { read: { ...ruleLog.detected, unit, registry }, settled: true };
    }
    this.tell();
    return this.detection;
  }

  private tell(): void {
    if (!this.detection || 'generator' in this.config.source) return;
    const message = `Reading ${describeRead(this.detection.read)}.`;
    if (message !== this.told) this.log.info(message);
    this.told = message;
  }
}
