import type { Scenario } from '../bench.ts';
import { apply, applyWithBacklog } from './apply.ts';
import { fields } from './fields.ts';
import { history } from './history.ts';
import { idle } from './idle.ts';
import { hour, live } from './live.ts';
import { firstChart, openFile } from './opening.ts';
import { pipelines } from './pipelines.ts';
import { preview } from './preview.ts';
import { split } from './split.ts';
import { suggest } from './suggest.ts';
import { avro, busy, csv, json, processFunction, protobuf, shapes } from './throughput.ts';
import { VARIETY } from './variety.ts';
import { watches } from './watches.ts';

export const GROUPS: Record<string, Record<string, Scenario>> = {
  targets: {
    csv,
    json,
    fields,
    watches,
    busy,
    shapes,
    process: processFunction,
    avro,
    protobuf,
    split,
    'live-100': live(100, { timesDrawing: true }),
    'live-100k': live(100_000, { timesDrawing: true }),
    'live-500k': live(500_000, { timesDrawing: false }),
    'live-fleet': live(100_000, { timesDrawing: true, keys: 100_000 }),
    hour,
    apply,
    'apply-backlog': applyWithBacklog,
    idle,
    'first-chart': firstChart,
    'open-file': openFile,
    preview,
    suggest,
  },
  variety: VARIETY,
  large: { history, pipelines },
};
