import { z } from 'zod';
import { durationMs } from './duration.ts';
import { durationSchema, expressionSchema, fieldSchema } from './read.ts';
import { MAX_GROUPS } from './read-defaults.ts';
import {
  hasSetting,
  KINDS_WITH,
  MAX_WATCHES,
  SEVERITIES,
  SHORT_NAME,
  SHORT_NAME_ADVICE,
  WATCH_KINDS,
} from './watch-kinds.ts';

const period = durationSchema.refine((text) => durationMs(text) !== 0, 'Give a time longer than 0s');

/** Refuses the key `__proto__`, which `z.record` would silently drop. */
export const byKey = <Value extends z.ZodType>(value: Value) =>
  z.preprocess(
    (keys: Record<string, z.input<Value>>, context) => {
      if (Object.hasOwn(Object(keys), '__proto__'))
        context.addIssue({ code: 'custom', message: 'The name __proto__ cannot have thresholds of its own' });
      return keys;
    },
    z.record(z.string(), value),
  );

export const shortName = z.string().refine((name) => SHORT_NAME.test(name), SHORT_NAME_ADVICE);

const limitsByGroup = byKey(z.number()).refine(
  (groups) => Object.keys(groups).length > 0 && Object.keys(groups).length <= MAX_GROUPS,
  `Name from 1 to ${MAX_GROUPS} groups`,
);
const limit = z.union([z.number(), limitsByGroup], 'Give a number, or a map of numbers by group');

export const watchSchema = z
  .strictObject({
    name: shortName.optional().describe('Needed in a list of watches'),
    band: z
      .union([z.string(), z.array(z.string()).min(1)], 'Give a band, or a list of neighbouring bands')
      .optional()
      .describe('Alarm in this band, or in these neighbouring ones'),
    above: limit.optional().describe('Alarm above this number. With a map by group, other groups are not watched'),
    below: limit.optional().describe('Alarm below this number. With a map by group, other groups are not watched'),
    when: expressionSchema.optional().describe('Alarm while this expression is true'),
    silent: period.optional().describe('Alarm when a key sends nothing for this long'),
    stuck: period.optional().describe('Alarm when a value stays the same for this long'),
    value: fieldSchema.optional().describe("The field for above, below or stuck, if it is not the pipeline's value"),
    unless: expressionSchema.optional().describe('Skip the readings for which this expression is true'),
    deadband: z.number().min(0).default(0).describe('How far back past the limit a value must go to close an episode'),
    hold: durationSchema.default('0s').describe('How long an episode must last to count, such as 90s or 60m'),
    severity: z.enum(SEVERITIES).optional().describe('warning, unless it is given'),
  })
  .superRefine((watch, context) => {
    const refuse = (path: string[], message: string) => context.addIssue({ code: 'custom', path, message });
    const [kind, other] = WATCH_KINDS.filter((each) => watch[each] !== undefined);
    if (!kind) return refuse([], `Say what to watch for, with one of ${WATCH_KINDS.join(', ')}`);
    if (other) return refuse([other], `This watch has ${kind} already. Give ${other} a watch of its own`);
    const isGiven = {
      value: watch.value !== undefined,
      deadband: watch.deadband > 0,
      hold: durationMs(watch.hold) > 0,
    };
    for (const setting of ['value', 'deadband', 'hold'] as const) {
      if (isGiven[setting] && !hasSetting(kind, setting))
        refuse([setting], `A watch with ${kind} has no ${setting}. That is for ${KINDS_WITH[setting].join(', ')}`);
    }
  });
export type Watch = z.infer<typeof watchSchema>;

const watchList = z
  .array(watchSchema)
  .max(MAX_WATCHES, `A rule has at most ${MAX_WATCHES} watches`)
  .superRefine((watches, context) => {
    for (const [index, { name }] of watches.entries()) {
      if (name === undefined || watches.findIndex((other) => other.name === name) < index)
        context.addIssue({ code: 'custom', path: [index, 'name'], message: 'Give each watch a name of its own' });
    }
  });

export const watchesSchema = z.union([watchSchema, watchList], 'Give one watch, or a list of watches with names');
