import type { EpisodeEvent } from '../../../shared/episode-event.ts';
import { formatCount, formatCountOf, formatDuration, formatValue } from '../../../shared/format.ts';

const LINES_IN_A_DIGEST = 10;

const ENTITIES: Record<string, string> = { '&': '&amp;', '<': '&lt;', '>': '&gt;' };

/** As code, and with Slack's three special characters escaped, so that a key can neither mention nor link. */
const quoted = (text: string) =>
  `\`${text.replace(/[&<>]/g, (special) => ENTITIES[special]!).replace(/[`\p{Cc}\p{Zl}\p{Zp}]/gu, '\ufffd')}\``;

const ENDINGS: Record<string, string> = {
  recovered: 'is no longer',
  watch_removed: 'is no longer watched, and was',
  band_changed: 'is watched for another band, and was',
};

function sentenceOf({ key, band, reason, start, durationMs, extreme }: EpisodeEvent): string {
  const subject = key === '' ? 'the value' : quoted(key);
  const lasted = durationMs > 0 ? ` ${reason === 'recovered' ? 'after' : 'for'} ${formatDuration(durationMs)}` : '';
  const since = start === null ? '' : `, from ${new Date(start).toJSON()?.replace(/\.\d+Z/, 'Z')}`;
  return `${subject} ${reason ? ENDINGS[reason] : 'is'} ${band}${lasted} (reached ${formatValue(extreme)}${since})`;
}

export const alarmBody = (event: EpisodeEvent) => ({ text: `${event.pipeline}: ${sentenceOf(event)}`, ...event });

/** `unlisted` counts events before `events` that there was no room to keep. */
export function digestBody(events: EpisodeEvent[], unlisted: number) {
  const { pipeline } = events[0]!;
  const count = events.length + unlisted;
  const newest = events.slice(-LINES_IN_A_DIGEST);
  const which = count > newest.length ? ` The newest ${formatCount(newest.length)}:` : '';
  const lines = newest.map((event) => `• ${sentenceOf(event)}`);
  const text = [`${pipeline}: ${formatCountOf(count, 'episode event')} in one message.${which}`, ...lines].join('\n');
  return { text, event: 'digest', pipeline, count, events };
}
