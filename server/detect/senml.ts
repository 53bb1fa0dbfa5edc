// SenML (RFC 8428) states a base once, and adds it to the records after it. Read one by one, those would be wrong.

import type { Question } from '../../shared/read.ts';
import type { ReadSettings } from '../../shared/read-settings.ts';
import { isContainer } from '../read/fields.ts';

/** `e` holds the records in the drafts that LwM2M 1.0 follows. */
const LABEL = /^(?:b[ntuvs]|bver|ver|[nuvste]|v[sbd]|vlo|ut)$/;

const isSenml = (record: unknown): record is Record<string, unknown> =>
  isContainer(record) && Object.keys(record).every((label) => LABEL.test(label));

const REMEDY = 'Have the sender write resolved records, which have no base fields.';

export function senmlQuestions(sampled: unknown[], given: ReadSettings): Question[] {
  const records = sampled.filter(isSenml);
  if (!records.some(({ n, bn, e }) => typeof (n ?? bn) === 'string' || Array.isArray(e))) return [];
  const hasBase = (label: string) => records.some((record) => typeof record[label] === 'number' && record[label] !== 0);
  const ask = (about: Question['about'], cause: string, ...choices: ReadSettings[]): Question[] => [
    { code: 'senml_base', about, cause: `${cause} ${REMEDY}`, choices: choices.map((read) => ({ read })) },
  ];
  if (hasBase('bv') || hasBase('bs')) {
    return ask('layout', 'These are SenML packs with a base value (bv or bs), which is not added to their values.');
  }
  // Where each record states its own base time and no offset, that is simply its time.
  const hasOwnTime = ({ bt, t, e }: Record<string, unknown>) => bt !== undefined && !t && !e;
  if (hasBase('bt') && given.time !== null && !records.every(hasOwnTime)) {
    return ask('layout', 'These are SenML packs with a base time (bt), so their times cannot be read.', { time: null });
  }
  const baseNames = new Set(records.map(({ bn }) => bn));
  if (given.key !== undefined || !baseNames.has(undefined) || baseNames.size < 3) return [];
  return ask('key', 'These SenML packs name their device once, in bn, so later records lack it.', { key: null });
}
