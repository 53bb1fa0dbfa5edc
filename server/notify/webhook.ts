import type { EpisodeEvent } from '../../shared/episode-event.ts';
import { SEVERITIES } from '../../shared/watch-kinds.ts';
import { fieldsIn, fill, piecesOf, type Template } from '../model/template.ts';
import { type Item, MAX_LISTED_EVENTS } from './pending.ts';
import type { Target } from './post.ts';
import { type Receiver, testEvent } from './receiver.ts';
import {
  alarmText,
  type Digest,
  digestText,
  harmless,
  NOTATIONS,
  type Notation,
  pipelineUrlOf,
  testText,
} from './wording.ts';

/** Slack accepts one message a second. */
const PAUSE_MS = 1000;
/** A shape that names anything else is about one alarm, and cannot hold a digest. */
const DIGEST_FIELDS = [...Object.keys(NOTATIONS), 'event', 'pipeline', 'severity', 'count', 'url'];
/** Their text comes from the source or from a rule, so it may hold markup. */
const FREE_TEXT_FIELDS = ['key', 'group', 'field', 'band'];
/** Chat services read markup in JSON fields of these names. */
const MARKUP_FIELDS = /^(text|pretext|fallback|content|title|description|value|message)$/;
/** A long word in a shape may be an API key, so replies are shown without it. */
const LONG_WORD = /[\w-]{20,}/g;

function digestOf(items: Item[], unlisted: number): Digest {
  const rank = ({ severity }: EpisodeEvent) => SEVERITIES.indexOf(severity);
  const open = items.flatMap(({ row, event }) => (row.isOver ? [] : event)).reverse();
  return {
    count: items.length + unlisted,
    events: items.slice(-MAX_LISTED_EVENTS).map(({ event }) => event),
    openCount: open.length,
    open: open.sort((one, other) => rank(one) - rank(other)).slice(0, MAX_LISTED_EVENTS),
  };
}

export function webhook(target: Target, shape: Template | undefined): Receiver {
  const givenType = target.headers['content-type'];
  const isJson = typeof shape !== 'string' || (givenType?.includes('json') ?? shape.trimStart().startsWith('{{'));
  const pieces = shape === undefined ? undefined : piecesOf(shape, isJson ? 'string' : 'text');
  const takesDigests = shape === undefined || fieldsIn(shape).every((field) => DIGEST_FIELDS.includes(field));

  /** `extra` is only for shapes. */
  function bodyOf(fields: object, words: (notation: Notation) => string, extra: object = {}): string {
    if (!pieces) return JSON.stringify({ text: words(NOTATIONS.text), ...fields });
    const values: Record<string, unknown> = { ...fields, ...extra };
    return fill(pieces, ({ field, place, under = '' }) => {
      if (field in NOTATIONS) return words(NOTATIONS[field as keyof typeof NOTATIONS]);
      const value = values[field];
      const isProse = FREE_TEXT_FIELDS.includes(field) && (place !== 'json' || MARKUP_FIELDS.test(under));
      return isProse && typeof value === 'string' ? harmless(value) : value;
    });
  }

  const eventBody = (event: Omit<EpisodeEvent, 'event'> & { event: string }, words: (notation: Notation) => string) =>
    bodyOf(event, words, { action: event.event === 'closed' ? 'resolve' : 'trigger', count: 1 });

  return {
    kind: 'webhook',
    target: {
      ...target,
      headers: { ...(!isJson && { 'content-type': 'text/plain; charset=utf-8' }), ...target.headers },
      secrets: JSON.stringify(shape ?? '').match(LONG_WORD) ?? [],
    },
    batchSize: 1,
    pauseMs: PAUSE_MS,
    message: ([item], labels) => eventBody(item!.event, (notation) => alarmText(item!.event, labels, notation)),
    ...(takesDigests && {
      digest(items, unlisted, labels) {
        const digest = digestOf(items, unlisted);
        const fields = { event: 'digest', pipeline: labels.pipeline, url: pipelineUrlOf(labels), ...digest };
        const severity = digest.open[0]?.severity ?? 'warning';
        return bodyOf(fields, (notation) => digestText(digest, labels, notation), { severity });
      },
    }),
    test(labels) {
      const event = testEvent(labels);
      // The close resolves the incident that a receiver of single alarms has opened.
      const kinds = takesDigests ? ['test'] : ['opened', 'closed'];
      return kinds.map((kind) => eventBody({ ...event, event: kind }, (notation) => testText(labels, notation)));
    },
  };
}
