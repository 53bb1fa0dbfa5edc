import protobuf from 'protobufjs';
import type { Codec, Schema } from './codec.ts';
import type { FactPaths } from './fact-cells.ts';
import { PlainProtobuf } from './protobuf-plain.ts';
import { Converters } from './protobuf-values.ts';

const messagesIn = (scope: protobuf.NamespaceBase) => scope.nestedArray.filter((one) => one instanceof protobuf.Type);

/** A record names its message by a list of indexes into the file's nested declarations; none means the first. */
function readMessageType(reader: protobuf.Reader, declared: protobuf.Type[]): protobuf.Type {
  const count = reader.sint32();
  let type = count === 0 ? declared[0] : undefined;
  for (let level = 0; level < count; level++) {
    type = (type ? messagesIn(type) : declared)[reader.sint32()];
    if (!type) break;
  }
  if (!type) throw new Error('it names no message of its schema');
  return type;
}

export function protobufCodec({ text, references }: Schema, paths: FactPaths): Codec {
  const root = new protobuf.Root();
  const files = [text, ...references];
  const [main, ...others] = files.map((file, index) => {
    const parsed = protobuf.parse(file, root, { keepCase: true });
    // Other files may add messages to the same package, and indexes count only this file's.
    return { ...parsed, declared: index === 0 ? messagesIn(parsed.package ? root.define(parsed.package) : root) : [] };
  });
  for (const name of new Set([main!, ...others].flatMap((file) => file.imports ?? []))) {
    const builtIn = protobuf.common.get(name)?.nested;
    if (builtIn) root.addJSON(builtIn);
  }
  root.resolveAll();

  const converters = new Converters();
  const plainReaders = new Map<protobuf.Type, PlainProtobuf>();
  let reader = protobuf.Reader.create(Buffer.alloc(0));

  function open(bytes: Buffer, start: number, end: number): protobuf.Type {
    if (reader.buf !== bytes) reader = protobuf.Reader.create(bytes);
    reader.pos = start;
    reader.len = end;
    return readMessageType(reader, main!.declared);
  }

  return {
    format: 'protobuf',
    decode(bytes, start, end) {
      const type = open(bytes, start, end);
      return converters.of(type)(type.decode(reader) as never);
    },
    readPlain(data, start, end, cells) {
      const type = open(data.bytes, start, end);
      let plain = plainReaders.get(type);
      if (!plain) {
        plain = new PlainProtobuf(type, paths, converters);
        plainReaders.set(type, plain);
      }
      return plain.read(reader, data, cells);
    },
  };
}
