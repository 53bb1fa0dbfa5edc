// Arrays of bare numbers. Their elements are not records, so they cannot be routed one by one.

import type { Question } from '../../shared/read.ts';
import type { Level, PlainArray } from './levels.ts';
import { hasValueName, mayBeTemperature } from './roles.ts';

const SERIES_NAME = /^(?:values|vals|readings|measurements|samples|data|series|temperatures|temps|prices)$/;
/** GeoJSON's positions. */
const POSITION_NAME = /^(?:coordinates|bbox)$/;

const REMEDY = 'Write each reading as a record of its own, or as an object in an array.';

export interface NumberArray {
  path: string;
  /** Whether its name, or an array of times beside it, shows that it holds the readings. */
  isSeries: boolean;
  /** How many records or elements have it. */
  holders: number;
  refusal: Question;
}

const holdsTimes = ({ elements }: PlainArray) => elements.isTime || /^(?:times|timestamps|dates)$/.test(elements.words);

export function numberArraysOf({ arrays }: Level): NumberArray[] {
  return arrays.flatMap((array) => {
    const { path, elements, lengths } = array;
    const isAsLong = (other: PlainArray) => other.lengths.some((length) => lengths.includes(length));
    const times = arrays.find((other) => other !== array && holdsTimes(other) && isAsLong(other));
    const holdsValues = elements.isNumber && (!holdsTimes(array) || mayBeTemperature(elements));
    const isRun = elements.isMeasurement && !POSITION_NAME.test(elements.words) && lengths.some((length) => length > 1);
    if (!holdsValues || !(times || isRun)) return [];
    const cause = times
      ? `${times.path} and ${path} are parallel arrays, which cannot be read.`
      : `${path || 'Each record'} is an array of bare numbers, which cannot be read one by one.`;
    const code = times ? 'parallel_arrays' : 'number_array';
    const refusal: Question = { code, about: 'value', cause: `${cause} ${REMEDY}`, choices: [] };
    const isSeries = times !== undefined || hasValueName(elements) || SERIES_NAME.test(elements.words);
    return { path, isSeries, holders: lengths.length, refusal };
  });
}
