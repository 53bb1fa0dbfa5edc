import protobuf from 'protobufjs';
import { compactLong } from './codec.ts';

type Message = Record<string, unknown>;
type Convert = (value: never) => unknown;

const WELL_KNOWN = '.google.protobuf.';
const LONG_TYPE = /64$/;
/** Below this, the upper half of a 64-bit integer leaves it exact as a number. */
const SAFE_HIGH = 2 ** 20;

export const isWellKnown = (type: protobuf.Type): boolean => type.fullName.startsWith(WELL_KNOWN);

function plainLong(long: protobuf.Long | number): number | bigint {
  if (typeof long === 'number') return long;
  const { low, high, unsigned } = long;
  const upper = unsigned ? high >>> 0 : high;
  if (Math.abs(upper) < SAFE_HIGH) return upper * 2 ** 32 + (low >>> 0);
  return compactLong((BigInt(upper) << 32n) + BigInt(low >>> 0));
}

/** Turns decoded messages into plain values, in which a field that tracks its presence may be absent. */
export class Converters {
  private readonly known = new Map<protobuf.Type, Convert>();

  of(type: protobuf.Type): Convert {
    if (!this.known.has(type)) this.known.set(type, this.build(type));
    return this.known.get(type)!;
  }

  private build(type: protobuf.Type): Convert {
    const fields = type.fieldsArray.map((field) => ({
      name: field.name,
      mayBeAbsent: Boolean(field.hasPresence),
      convert: this.ofField(field),
    }));
    const toObject = (message: Message) => {
      const plain: Message = {};
      for (const { name, mayBeAbsent, convert } of fields) {
        const value = mayBeAbsent && !Object.hasOwn(message, name) ? null : message[name];
        plain[name] = value == null ? null : convert(value as never);
      }
      return plain;
    };
    if (type.fullName === `${WELL_KNOWN}Timestamp`) {
      return (message: Message) => {
        const { seconds, nanos } = toObject(message);
        return Number(seconds) * 1000 + Math.floor(Number(nanos) / 1e6);
      };
    }
    const isWrapper = isWellKnown(type) && fields.length === 1 && fields[0]!.name === 'value';
    return isWrapper ? (message: Message) => toObject(message).value ?? type.fieldsArray[0]!.typeDefault : toObject;
  }

  ofField(field: protobuf.Field): Convert {
    const one = this.ofValue(field);
    if (field.repeated) return (values: never[]) => values.map(one);
    if (!field.map) return one;
    return (map: Record<string, never>) =>
      Object.fromEntries(Object.entries(map).map(([key, value]) => [key, one(value)]));
  }

  private ofValue({ resolvedType, type }: protobuf.Field): Convert {
    if (resolvedType instanceof protobuf.Type) return (message) => this.of(resolvedType)(message);
    if (resolvedType) return (number: number) => resolvedType.valuesById[number] ?? number;
    return LONG_TYPE.test(type) ? plainLong : (value) => value;
  }
}
