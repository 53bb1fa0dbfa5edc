// The Protobuf files that Confluent's registry has built in, and that schemas therefore import without a reference.

import protobuf from 'protobufjs';
import api from 'protobufjs/google/protobuf/api.json' with { type: 'json' };
import descriptor from 'protobufjs/google/protobuf/descriptor.json' with { type: 'json' };
import type from 'protobufjs/google/protobuf/type.json' with { type: 'json' };

const COMMON_FILES = ['any', 'duration', 'empty', 'field_mask', 'struct', 'timestamp', 'wrappers'];

/** By package, the fields of each message. They are numbered from 1. */
const MESSAGES = {
  confluent: { Meta: 'string doc; map<string, string> params; repeated string tags' },
  'confluent.type': { Decimal: 'bytes value; uint32 precision; int32 scale' },
  'google.type': {
    Color: 'float red; float green; float blue; google.protobuf.FloatValue alpha',
    Date: 'int32 year; int32 month; int32 day',
    DateTime: `int32 year; int32 month; int32 day; int32 hours; int32 minutes; int32 seconds; int32 nanos;
      google.protobuf.Duration utc_offset; TimeZone time_zone`,
    Decimal: 'string value',
    Expr: 'string expression; string title; string description; string location',
    Fraction: 'int64 numerator; int64 denominator',
    Interval: 'google.protobuf.Timestamp start_time; google.protobuf.Timestamp end_time',
    LatLng: 'double latitude; double longitude',
    Money: 'string currency_code; int64 units; int32 nanos',
    PhoneNumber: 'string e164_number; ShortCode short_code; string extension',
    PostalAddress: `int32 revision; string region_code; string language_code; string postal_code; string sorting_code;
      string administrative_area; string locality; string sublocality; repeated string address_lines;
      repeated string recipients; string organization`,
    Quaternion: 'double x; double y; double z; double w',
    ShortCode: 'string region_code; string number',
    TimeOfDay: 'int32 hours; int32 minutes; int32 seconds; int32 nanos',
    TimeZone: 'string id; string version',
  },
};

/** Those of `google.type`. Their values are numbered from 0. */
const ENUMS = {
  CalendarPeriod: 'CALENDAR_PERIOD_UNSPECIFIED DAY WEEK FORTNIGHT MONTH QUARTER HALF YEAR',
  DayOfWeek: 'DAY_OF_WEEK_UNSPECIFIED MONDAY TUESDAY WEDNESDAY THURSDAY FRIDAY SATURDAY SUNDAY',
  Month: 'MONTH_UNSPECIFIED JANUARY FEBRUARY MARCH APRIL MAY JUNE JULY AUGUST SEPTEMBER OCTOBER NOVEMBER DECEMBER',
};

const declare = (kind: string, name: string, members: string[], first: number) =>
  `${kind} ${name} { ${members.map((member, index) => `${member} = ${first + index};`).join(' ')} }`;

const fileOf = (name: string, declarations: string[]) =>
  protobuf.parse(`syntax = "proto3"; package ${name}; ${declarations.join(' ')}`, { keepCase: true }).root.toJSON();

const FILES = [
  ...COMMON_FILES.map((name) => protobuf.common.get(`google/protobuf/${name}.proto`)!),
  ...([descriptor, type, api] as protobuf.INamespace[]),
  ...Object.entries(MESSAGES).map(([name, messages]) =>
    fileOf(
      name,
      Object.entries(messages).map(([message, fields]) => declare('message', message, fields.split(';'), 1)),
    ),
  ),
  fileOf(
    'google.type',
    Object.entries(ENUMS).map(([name, values]) => declare('enum', name, values.split(' '), 0)),
  ),
];

function addMissing(scope: protobuf.Namespace, { nested = {} }: protobuf.INamespace): void {
  for (const [name, member] of Object.entries(nested)) {
    if (!('fields' in member || 'values' in member)) addMissing(scope.define(name), member as protobuf.INamespace);
    else if (!scope.get(name)) scope.addJSON({ [name]: member });
  }
}

/** What a schema's references already declare is left as it is. */
export function addBuiltIns(root: protobuf.Root, imports: string[]): void {
  if (imports.some((name) => /^(?:google|confluent)\//.test(name))) for (const file of FILES) addMissing(root, file);
}
