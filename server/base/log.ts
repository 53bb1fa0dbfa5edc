import { stripVTControlCharacters } from 'node:util';
import { pino } from 'pino';

/** Warn when nothing was lost; report an error when someone must act. */
export interface Log {
  info(message: string): void;
  warn(message: string): void;
  error(message: string): void;
}

const QUIET_SPAN_MS = 10_000;
const MAX_LINES_IN_SPAN = 200;

type Level = keyof Log;
type Write = (level: Level, message: string) => void;

interface Destination {
  isTTY?: boolean;
  write(line: string): unknown;
}

const PREFIXES: Record<Level, string> = { info: '', warn: 'Warning: ', error: 'Error: ' };

function forPeople(destination: Destination): Write {
  return (level, message) => {
    const time = new Date().toTimeString().slice(0, 'hh:mm:ss'.length);
    destination.write(`${time} ${PREFIXES[level]}${stripVTControlCharacters(message)}\n`);
  };
}

function forPrograms(destination: Destination): Write {
  const formatters = { level: (level: string) => ({ level }) };
  const logger = pino({ base: undefined, timestamp: pino.stdTimeFunctions.isoTime, formatters }, destination);
  return (level, message) => logger[level](message);
}

/** Writes a message once in each span, and afterwards says how often it came. */
function withoutFloods(write: Write): Write {
  const seen = new Map<string, { level: Level; repeats: number }>();
  let dropped = 0;

  function endSpan(): void {
    for (const [message, { level, repeats }] of seen) {
      if (repeats > 0) write(level, `${message} (${repeats} more in ${QUIET_SPAN_MS / 1000} s)`);
    }
    if (dropped > 0) write('warn', `${dropped} more messages were left out of the log.`);
    seen.clear();
    dropped = 0;
  }

  return (level, message) => {
    if (seen.size === 0) setTimeout(endSpan, QUIET_SPAN_MS).unref();
    const earlier = seen.get(message);
    if (earlier) earlier.repeats++;
    else if (seen.size >= MAX_LINES_IN_SPAN && level !== 'error') dropped++;
    else {
      seen.set(message, { level, repeats: 0 });
      write(level, message);
    }
  };
}

export const logTo = (write: Write): Log => ({
  info: (message) => write('info', message),
  warn: (message) => write('warn', message),
  error: (message) => write('error', message),
});

/** Plain lines on a terminal, and otherwise one JSON object for each line. */
export const createLog = (destination: Destination = process.stderr): Log =>
  logTo(withoutFloods(destination.isTTY ? forPeople(destination) : forPrograms(destination)));
