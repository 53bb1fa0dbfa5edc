import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { cached, javaCommand } from '../../server/commands/demo/kafka-node.ts';
import { freePorts } from '../../server/commands/demo/local-kafka.ts';
import { Child } from './child.ts';
import { LIGHT_JAVA } from './judge.ts';
import { waitFor } from './wait-for.ts';

const VERSION = '2.3.1.Final';
const NAME = `apicurio-registry-app-${VERSION}`;

async function download(cwd: string): Promise<void> {
  const artifact = `-Dartifact=io.apicurio:apicurio-registry-app:${VERSION}:tar.gz:all`;
  await new Child('mvn', ['-q', '-B', 'dependency:copy', artifact, '-DoutputDirectory=.'], { cwd }).output();
  await new Child('tar', ['xzf', `${NAME}-all.tar.gz`], { cwd }).output();
  rmSync(join(cwd, `${NAME}-all.tar.gz`));
}

/** A real Apicurio Registry on loopback, which keeps its schemas in memory. `url` is its Confluent-compatible API. */
export async function startApicurio() {
  const jar = join(await cached(NAME, download), `${NAME}-runner.jar`);
  const [port] = await freePorts(1);
  const address = ['-Dquarkus.http.host=127.0.0.1', `-Dquarkus.http.port=${port}`];
  const java = new Child(javaCommand(), [...LIGHT_JAVA.JAVA_OPTS.split(' '), ...address, '-jar', jar]);
  const url = `http://127.0.0.1:${port}/apis/ccompat/v6`;
  await waitFor(async () => (await fetch(`${url}/subjects`)).ok).catch(async () => {
    throw new Error(`Apicurio Registry did not start:\n${(await java.kill()).stdout}${java.stderr}`);
  });
  return {
    url,
    /** Text is Protobuf unless `more` says otherwise, and an object is Avro. Resolves to the schema's id. */
    async register(subject: string, schema: string | object, more = {}): Promise<number> {
      const given =
        typeof schema === 'string' ? { schema, schemaType: 'PROTOBUF' } : { schema: JSON.stringify(schema) };
      const response = await fetch(`${url}/subjects/${encodeURIComponent(subject)}/versions`, {
        method: 'POST',
        headers: { 'content-type': 'application/vnd.schemaregistry.v1+json' },
        body: JSON.stringify({ ...given, ...more }),
      });
      if (!response.ok) throw new Error(`${subject} was not registered: ${await response.text()}`);
      return (await response.json()).id;
    },
    stop: () => java.kill(),
  };
}
