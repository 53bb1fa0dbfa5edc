// An episode in words, for the page and for messages.
import type { EpisodeFacts } from './episode-event.ts';
import { formatValue } from './format.ts';
import type { PipelineInfo } from './status.ts';

/** The parts of a phrase, so that its user can stress the number: `temperature is `, `97.8 °C`, `, above 90`. */
export type Phrase = [before: string, value: string, after: string];

/** What is wrong with a key. `read` names the pipeline's value and its unit. */
export function phraseOf(episode: EpisodeFacts, read: Pick<PipelineInfo['read'], 'value' | 'unit'>): Phrase {
  const { kind, field, band, value, limit, extreme } = episode;
  const subject = field ?? read.value ?? 'the value';
  const amount = `${formatValue(value)}${read.unit && (field === null || field === read.value) ? ` ${read.unit}` : ''}`;
  if (kind === 'when') return ['', field!, ' is true'];
  if (kind === 'silent') return value === null ? ['silent', '', ''] : ['silent. The last reading was ', amount, ''];
  if (kind === 'stuck') return [`${subject} is stuck at `, amount, ''];
  if (limit === null || extreme === limit) return [`${subject} is `, amount, `, in ${band}`];
  const side = extreme! > limit ? 'above' : 'below';
  const isPast = side === 'above' ? value! > limit : value! < limit;
  return [`${subject} is `, amount, `, ${isPast ? '' : 'and was '}${side} ${limit}`];
}
