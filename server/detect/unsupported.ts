// Records that look like readings and are in no format that is read.

import { isUtf8 } from 'node:buffer';
import type { Question } from '../../shared/read.ts';
import { hasSchemaId, schemaIdAt } from '../read/prefixes.ts';

const CAUSES = {
  python:
    "The records are Python dicts, such as {'id': 'a'}, which are not JSON. Write them with json.dumps instead of str.",
  struct:
    "The records are Kafka Connect's Struct{…} text, which StringConverter writes and which has no escapes. Set the connector's value.converter to JsonConverter.",
  prometheus:
    "The records are in Prometheus's text format, which is not read. Write them as JSON or InfluxDB line protocol, as Telegraf does.",
  double:
    "The records are 8-byte binary doubles, as Kafka's DoubleSerializer writes them. Write the numbers as text, as with StringSerializer.",
};

export type Unsupported = keyof typeof CAUSES;

export const isUnsupported = (kind: string): kind is Unsupported => kind in CAUSES;

/** A metric's description, or a sample with labels. */
const PROMETHEUS = /^(?:# (?:HELP|TYPE) [a-z_:][\w:]* |[a-zA-Z_:][\w:]*\{\w+=".*\} +[-+\dN])/;

export function unsupportedText(text: string): Unsupported | undefined {
  if (/^[\s[]*\{\s*[bu]?'[^']*'\s*:/.test(text)) return 'python';
  if (PROMETHEUS.test(text)) return 'prometheus';
  return /^\s*"?Struct\{[^=]+=/.test(text) ? 'struct' : undefined;
}

export const DOUBLE_BYTES = 8;

/** Few of all bit patterns give a number of a size that anything measures. */
const isLikely = (number: number) => Math.abs(number) > 1e-9 && Math.abs(number) < 1e15;

function isDouble(bytes: Buffer): boolean {
  if (hasSchemaId(bytes, 0, bytes.length) && schemaIdAt(bytes, 0) !== 0) return false;
  return bytes.readDoubleBE() === 0 || isLikely(bytes.readDoubleBE()) || isLikely(bytes.readDoubleLE());
}

/** Whether the bytes are no text, and are one or more doubles in either byte order. */
export function areDoubles(bytes: Buffer): boolean {
  if (bytes.length % DOUBLE_BYTES !== 0 || (isUtf8(bytes) && !bytes.includes(0))) return false;
  for (let at = 0; at < bytes.length; at += DOUBLE_BYTES) {
    if (!isDouble(bytes.subarray(at, at + DOUBLE_BYTES))) return false;
  }
  return true;
}

/** A topic's lone record may be a stray, and a code that ends in `_unknown` lets the pipeline wait for more. */
export const refusalOf = (kind: Unsupported, mayBeStray: boolean): Question => ({
  code: mayBeStray ? 'format_unknown' : 'format_unsupported',
  about: 'layout',
  cause: CAUSES[kind],
  choices: [],
});
