import { EventEmitter } from 'node:events';

/** A broker will not serve a socket for this long, because the client is over a quota. */
export interface Throttle {
  api: string;
  ms: number;
}

/** Tells of every throttle that a link of this thread meets. */
export const throttles = new EventEmitter<{ throttle: [Throttle] }>();
