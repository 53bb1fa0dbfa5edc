import { z } from 'zod';
import { endpointOf } from './address.ts';

const LAST_PORT = 65_535;

export const brokersSchema = z
  .array(
    z
      .string()
      .regex(/^(\[[^\]]+\]|[^\s:/,]+):\d{1,5}$/, { error: 'Write a broker as host:port', abort: true })
      .refine((address) => endpointOf(address).port <= LAST_PORT, `Give a port of at most ${LAST_PORT}`),
  )
  .min(1)
  .describe('Kafka brokers, as host:port');

export const tlsSchema = z.strictObject({
  ca: z.string().optional().describe('A PEM file with the certificates to trust'),
  cert: z.string().optional().describe("A PEM file with this client's certificate"),
  key: z.string().optional().describe("A PEM file with this client's private key"),
  passphrase: z.string().optional(),
});

/** As RFC 7628 allows them. */
export const extensionsSchema = z
  .record(z.string(), z.string().regex(/^[ -~]+$/, 'Give some text in plain ASCII'))
  .refine(
    (extensions) => Object.keys(extensions).every((name) => /^(?!auth$)[A-Za-z]+$/.test(name)),
    'Name each extension with letters only, and none auth',
  )
  .describe("Sent with the token, such as Confluent Cloud's logicalCluster and identityPoolId");

export const saslSchema = z.union([
  z.strictObject({
    mechanism: z.enum(['plain', 'scram-sha-256', 'scram-sha-512']),
    username: z.string(),
    password: z.string(),
  }),
  z.strictObject({
    mechanism: z.literal('oauthbearer'),
    tokenFile: z.string().describe('A file with the token, read again for each login'),
    extensions: extensionsSchema.optional(),
  }),
]);

export type Sasl = z.infer<typeof saslSchema>;

/** How to reach a Kafka cluster. */
export interface Connection {
  brokers: string[];
  tls?: true | z.infer<typeof tlsSchema>;
  sasl?: Sasl;
}
