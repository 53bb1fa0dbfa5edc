// Events in words, in each notation that receivers read. What comes from the data can neither mention nor link.

import { phraseOf } from '../../shared/alarm-text.ts';
import type { CloseReason, EpisodeEvent } from '../../shared/episode-event.ts';
import { formatCount, formatCountOf, formatDuration, formatValue } from '../../shared/format.ts';
import { DEFAULT_ZONE } from '../../shared/read-defaults.ts';
import type { PipelineInfo } from '../../shared/status.ts';
import { Zone } from '../../shared/zoned-time.ts';

/** Discord takes 2,000 characters, and a shape may add some. */
const MAX_LENGTH = 1800;
const MAX_KEY_LENGTH = 200;
const LINES_IN_A_LIST = 10;

/** What a message needs to know of its pipeline. */
export interface Labels extends Pick<PipelineInfo['read'], 'value' | 'unit'> {
  pipeline: string;
  zone?: string;
  pageUrl?: string;
}

export interface Notation {
  /** For a key. */
  quote(text: string): string;
  /** For the other words, which hold names of fields and bands. */
  escape(text: string): string;
  link(url: string): string;
}

const ZERO_WIDTH_SPACE = '\u200b';
/** The places where a mention or a link can be broken. */
const BREAK_POINTS =
  /(?<=@)|(?<=:)(?=\/\/)|(?<=\])(?=\()|(?<=\bwww)(?=\.)|(?<=\w)(?=\.(?:(?:com|net|org|io)\b|[a-z]{2,}\/))/gi;
const ENTITIES: Record<string, string> = { '&': '&amp;', '<': '&lt;', '>': '&gt;' };

const inert = (text: string) =>
  text.replace(/[`\p{Cc}\p{Zl}\p{Zp}]/gu, '\ufffd').replace(BREAK_POINTS, ZERO_WIDTH_SPACE);
const withEntities = (text: string) => text.replace(/[&<>]/g, (special) => ENTITIES[special]!);

/** For a receiver whose notation is not known. Ordinary keys stay as they are. */
export const harmless = (text: string): string => inert(text).replace(/<(?!\s|=)/g, '‹');

export const NOTATIONS = {
  /** Slack's. */
  text: {
    quote: (text) => `\`${withEntities(inert(text))}\``,
    escape: (text) => withEntities(inert(text)),
    link: (url) => `<${withEntities(url)}|Open>`,
  },
  markdown: {
    quote: (text) => `\`${harmless(text)}\``,
    escape: (text) => harmless(text).replace(/[\\*_~|[\]]/g, '\\$&'),
    link: (url) => `[Open](${url})`,
  },
  /** For a field that is shown as it is, beside another for the link. */
  plain: { quote: harmless, escape: harmless, link: () => '' },
} satisfies Record<string, Notation>;

const ENDINGS: Record<CloseReason, string> = {
  recovered: 'recovered',
  worsened: 'got worse and left the watched band',
  rule_changed: 'closed by a change of the limit',
  watch_removed: 'no longer watched',
  band_changed: 'now watched for another band',
  forgotten: 'dropped to make room for other keys',
  moved: 'moved to another partition',
  retired: 'taken out of service',
};

const timeOf = (epochMs: number, { zone = DEFAULT_ZONE }: Labels) =>
  `${new Zone(zone).fineDateTime(epochMs).replace(/\.\d+$/, '')} ${zone}`;

function whatWasWrong(event: EpisodeEvent, labels: Labels): string {
  const { kind, field, band, limit, extreme, value, reason } = event;
  const subject = field ?? labels.value ?? 'the value';
  if (kind === 'when') return `${field} was true`;
  if (kind === 'silent') return 'it was silent';
  if (kind === 'stuck') return `${subject} was stuck`;
  const where = limit === null || extreme === limit ? `in ${band}` : `${extreme! > limit ? 'above' : 'below'} ${limit}`;
  // For any other reason, the value is no newer than the alarm.
  const isByReading = value !== null && ['recovered', 'worsened', 'rule_changed'].some((each) => each === reason);
  const now = isByReading ? `, and is now ${phraseOf(event, labels)[1]}` : '';
  return `${subject} was ${where}, reached ${formatValue(extreme)}${now}`;
}

/** `pump_7 overheating (critical): temperature is 97.8 °C, above 90. Since 2024-03-01 08:00:00 UTC (12 min).` */
export function sentenceOf(event: EpisodeEvent, labels: Labels, notation: Notation): string {
  const { key, watch, severity, reason, start, durationMs } = event;
  const isOpen = event.event === 'opened';
  const shortKey = key.length > MAX_KEY_LENGTH ? `${[...key].slice(0, MAX_KEY_LENGTH).join('')}…` : key;
  const mark = isOpen && severity === 'critical' && '(critical)';
  // The sentence already says so.
  const name = watch === 'silent' && event.kind === 'silent' ? null : watch;
  const subject = [key && notation.quote(shortKey), name && notation.escape(name), mark].filter(Boolean).join(' ');
  const time = start === null ? '' : timeOf(start, labels);
  const lasted = durationMs > 0 ? formatDuration(durationMs) : '';
  const what = isOpen
    ? phraseOf(event, labels).join('')
    : `${reason ? ENDINGS[reason] : 'closed'}${lasted && ` after ${lasted}`}; ${whatWasWrong(event, labels)}`;
  const when = isOpen ? `Since ${time}${lasted && ` (${lasted})`}.` : `It began at ${time}.`;
  return `${subject && `${subject}: `}${notation.escape(`${what}.${time && ` ${when}`}`)}`;
}

export const pipelineUrlOf = ({ pageUrl, pipeline }: Labels): string | null =>
  pageUrl ? `${pageUrl}?${new URLSearchParams({ pipeline })}` : null;

function withLink(text: string, urls: (string | null)[], notation: Notation, separator = ' '): string {
  const links = urls.flatMap((url) => (url && notation.link(url)) || []);
  const link = links.find(({ length }) => text.length + length < MAX_LENGTH);
  return link ? text + separator + link : text;
}

export function alarmText(event: EpisodeEvent, labels: Labels, notation: Notation): string {
  const text = `${notation.escape(labels.pipeline)}: ${sentenceOf(event, labels, notation)}`;
  return withLink(text, [event.url, pipelineUrlOf(labels)], notation);
}

export function testText(labels: Labels, notation: Notation): string {
  const text = `${notation.escape(labels.pipeline)}: This is a test message from Sidestream. It stands for no alarm.`;
  return withLink(text, [pipelineUrlOf(labels)], notation);
}

export interface Digest {
  count: number;
  /** The newest, oldest first. */
  events: EpisodeEvent[];
  /** The openings of the alarms that are still open, the critical ones first. */
  open: EpisodeEvent[];
  openCount: number;
}

export function digestText({ count, events, open, openCount }: Digest, labels: Labels, notation: Notation): string {
  const closes = events.filter(({ event }) => event === 'closed').reverse();
  const page = pipelineUrlOf(labels);
  const room = MAX_LENGTH - (page ? notation.link(page).length + 1 : 0);
  let text = `${notation.escape(labels.pipeline)}: ${formatCountOf(count, 'episode event')} in one message.`;
  const lists = [
    [`Of these, still open: ${formatCount(openCount)}`, open],
    ['The newest that closed:', closes],
  ] as const;
  for (const [title, list] of lists) {
    for (const [index, event] of list.slice(0, LINES_IN_A_LIST).entries()) {
      const line = `${index === 0 ? `\n${title}` : ''}\n• ${sentenceOf(event, labels, notation)}`;
      if (text.length + line.length >= room) break;
      text += line;
    }
  }
  return withLink(text, [page], notation, '\n');
}
