// How brokers are written. Apart from the schema of a connection, so that a worker need not load zod.

export const addressOf = ({ host, port }: { host: string; port: number }): string =>
  `${host.includes(':') ? `[${host}]` : host}:${port}`;

export function endpointOf(address: string): { host: string; port: number } {
  const colon = address.lastIndexOf(':');
  return { host: address.slice(0, colon).replace(/^\[|\]$/g, ''), port: Number(address.slice(colon + 1)) };
}

const inCapitals = (setting: string) => setting.replace(/\.|(?=[A-Z])/g, '_').toUpperCase();

/** The environment variable that stands in for a setting: KAFKA_SASL_TOKEN_FILE for `sasl.tokenFile`. */
export const variableOf = (setting: string): string => `KAFKA_${inCapitals(setting)}`;

/** The same for a setting under `read.registry`. */
export const registryVariableOf = (setting: string): string => `REGISTRY_${inCapitals(setting)}`;
