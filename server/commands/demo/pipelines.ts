import type { GeneratorConfig, PipelineInput } from '../../../shared/pipeline.ts';

/** By generator, in the order in which the page lists them. */
export const DEMOS = {
  sensors: {
    read: {
      format: 'csv',
      columns: ['sensor', 'time', 'temperature'],
      key: 'sensor',
      time: 'time',
      value: 'temperature',
      unit: '°C',
    },
    rule: { threshold: 30, watch: { band: 'high', deadband: 1, hold: '5s' } },
  },
  stocks: {
    read: { format: 'json', key: 'name', time: null, value: 'price' },
    rule: { threshold: 50, equal: 'high' },
  },
  plant: {
    read: { format: 'json', key: 'device', time: 'ts', value: 'temperature', group: 'type', unit: '°C' },
    rule: {
      threshold: 30,
      groups: { freezer: -15, chiller: 8, pump: 80 },
      watch: [
        { name: 'too-warm', band: 'high', hold: '45m', deadband: 1, unless: 'doorOpen' },
        { name: 'too-cold', below: { freezer: -28, chiller: 1 }, hold: '10m' },
        { name: 'overheating', above: { pump: 90 }, hold: '2m', severity: 'critical' },
        { name: 'humid', value: 'humidity', above: 85, hold: '10m' },
        { name: 'battery', value: 'battery', below: 15, deadband: 2 },
        { name: 'door', when: 'doorOpen', hold: '30m' },
        { name: 'silent', silent: '5m', severity: 'critical' },
        { name: 'stuck', stuck: '1h' },
      ],
    },
  },
} satisfies Record<GeneratorConfig['generator'], Partial<PipelineInput>>;
