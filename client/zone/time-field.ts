// A field for a date and a time, to the second, in the page's zone.
import type { Zone } from '../../shared/zoned-time.ts';

const REST_OF_SECOND_MS = 999;

export const TIME_FIELD = {
  className: 'field',
  type: 'datetime-local',
  step: 1,
  max: '9999-12-31T23:59',
  required: true,
};

export const timeFieldText = (zone: Zone, epochMs: number) => zone.dateTime(epochMs).replace(' ', 'T');

const instantsOf = (zone: Zone, text: string) => zone.instantsOf(Date.parse(`${text}Z`));
export const firstInstantOf = (zone: Zone, text: string) => instantsOf(zone, text)[0];
export const lastInstantOf = (zone: Zone, text: string) => instantsOf(zone, text)[1] + REST_OF_SECOND_MS;
