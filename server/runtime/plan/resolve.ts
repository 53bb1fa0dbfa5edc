import type { PipelineConfig, SinkConfig } from '../../../shared/pipeline.ts';
import type { OutputInfo } from '../../../shared/status.ts';
import { sinkConnectorOf, sourceConnectorOf } from '../../connectors/index.ts';
import { isReceiver, type Plan, sinksOf, takesOf } from '../../model/plan.ts';

function describeSink(sink: SinkConfig): OutputInfo['sinks'][number] {
  const { kind, nameOf } = sinkConnectorOf(sink);
  return { kind, name: nameOf(sink) };
}

function describeOutputs({ outputs, rule }: PipelineConfig): OutputInfo[] {
  return Object.entries(outputs).map(([name, output]) => ({
    name,
    main: output.main,
    takes: takesOf(output, rule.bands),
    ...(output.where !== undefined && { where: output.where }),
    shaped: output.shape !== undefined || output.takes === undefined || [output.takes].flat().includes('episodes'),
    sinks: output.to.map(describeSink),
  }));
}

/** Works out, once, all that follows from the kinds of a checked pipeline's source and sinks. */
export function planOf(config: PipelineConfig): Plan {
  const connector = sourceConnectorOf(config.source);
  const traits = connector.traits(config.source, config);
  const sinks = sinksOf(config).map((sink) => sinkConnectorOf(sink).traits);
  const canShare = (sink: SinkConfig) => isReceiver(sink) || sinkConnectorOf(sink).traits.isTransactional;
  const commitsTo = sinks.some((sink) => sink.isTransactional) ? 'kafka' : sinks.length > 0 ? 'file' : 'memory';
  const wholeFile = Boolean(traits.isFinite && !traits.isPaced);
  return {
    ...config,
    traits,
    shown: {
      source: { ...connector.shown, kind: connector.kind, name: connector.nameOf(config.source), wholeFile },
      outputs: describeOutputs(config),
    },
    backlog: config.from ? { earliest: Number.POSITIVE_INFINITY, latest: 0 }[config.from] : traits.backlog,
    commitsTo,
    keepsRecords: sinks.some((sink) => sink.keepsRecords),
    isShared: traits.topic !== undefined && commitsTo === 'kafka' && sinksOf(config).every(canShare),
    splitsAgain: wholeFile && commitsTo === 'memory',
  };
}
