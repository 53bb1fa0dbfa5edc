// The parts of Kafka's wire format that `own-calls.ts` needs beyond kafkajs's encoder and decoder.
import { Decoder, type Encoder, type Exchange } from './kafkajs.ts';

export function exchange<Reply extends object>(
  [apiName, apiKey, apiVersion]: [string, number, number],
  body: Encoder | Buffer[],
  read: (reply: Decoder) => Reply,
): Exchange<Reply> {
  return {
    request: { apiName, apiKey, apiVersion, encode: async () => body },
    response: { decode: async (bytes) => read(new Decoder(bytes)) },
  };
}

export const readInt64 = (reply: Decoder) => Number(reply.readInt64().toString());

export function readList<Item>(reply: Decoder, readItem: () => Item): Item[] {
  return Array.from({ length: Math.max(0, reply.readInt32()) }, readItem);
}

function skipTags(reply: Decoder): void {
  for (let left = reply.readUVarInt(); left > 0; left--) {
    reply.readUVarInt();
    reply.forward(reply.readUVarInt());
  }
}

export function readStructures<Item>(reply: Decoder, readItem: () => Item): Item[] {
  return Array.from({ length: Math.max(0, reply.readUVarInt() - 1) }, () => {
    const item = readItem();
    skipTags(reply);
    return item;
  });
}

/** Passes over a flexible reply's header and throttle time. */
export function skipPreamble(reply: Decoder): void {
  skipTags(reply);
  reply.readInt32();
}
