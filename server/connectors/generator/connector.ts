import type { GeneratorConfig, PipelineConfig } from '../../../shared/pipeline.ts';
import type { ReadSettings } from '../../../shared/read-settings.ts';
import { sinksOf } from '../../model/plan.ts';
import { createReader } from '../../read/reader.ts';
import type { SourceConnector } from '../connector.ts';

const GENERATOR_READ: Record<GeneratorConfig['generator'], ReadSettings> = {
  sensors: { format: 'csv', key: 1, time: 2, value: 3, unit: '°C' },
  stocks: { format: 'json', key: 'name', time: null, value: 'price' },
  plant: { format: 'json', key: 'device', time: 'ts', value: 'temperature', unit: '°C' },
};

/** A minute of the sensors. */
const RECENT_READINGS = 1440;

/** An endless generator that is only watched, at its usual rate, starts a minute back so that its charts open full. */
const backfills = ({ generator, count, rate }: GeneratorConfig, pipeline: PipelineConfig) =>
  generator !== 'plant' && !count && !rate && !pipeline.from && sinksOf(pipeline).length === 0;

export const generatorSource: SourceConnector<GeneratorConfig> = {
  shown: { label: 'Generated', position: 'step', isSynthetic: true },
  nameOf: ({ generator }) => generator,
  traits(settings, pipeline) {
    const { generator, count, rate } = settings;
    // An endless generator's past is there to be previewed, not to be delivered. But the plant's alarms begin in it.
    const recent = backfills(settings, pipeline) ? RECENT_READINGS : 0;
    return {
      name: generator,
      identity: `generator ${generator}${count ? ` (${count} readings)` : ''}`,
      backlog: count || generator === 'plant' ? Number.POSITIVE_INFINITY : recent,
      isFinite: count !== undefined,
      isPaced: true,
      isReplay: count ? rate !== undefined : recent > 0,
      read: GENERATOR_READ[generator],
    };
  },
  async open(settings, plan, read) {
    const [{ GeneratorSource }, reader] = await Promise.all([import('./source.ts'), createReader(read)]);
    return { source: new GeneratorSource(settings, reader, backfills(settings, plan)), reader };
  },
};
