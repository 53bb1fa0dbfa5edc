import { execFile } from 'node:child_process';
import { existsSync } from 'node:fs';
import { mkdir, mkdtemp, rename, rm, writeFile } from 'node:fs/promises';
import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import { promisify } from 'node:util';
import { SidestreamError } from '../../base/errors.ts';
import type { Log } from '../../base/log.ts';

const LEAST_JAVA = 17;

const INSTALL_COMMANDS: Partial<Record<NodeJS.Platform, string>> = {
  linux: '"sudo apt-get install default-jdk-headless maven" (on Fedora, "sudo dnf install java-latest-openjdk maven")',
  darwin: '"brew install --cask temurin" and "brew install maven"',
  win32: '"choco install temurin maven"',
};

const execute = promisify(execFile);

export const javaCommand = () => (process.env.JAVA_HOME ? join(process.env.JAVA_HOME, 'bin', 'java') : 'java');

function missingTool(code: string, finding: string): SidestreamError {
  const how = INSTALL_COMMANDS[process.platform] ?? "your system's packages";
  const needs = `A local Kafka needs Java ${LEAST_JAVA} or newer and Maven: install them with ${how}.`;
  return new SidestreamError('usage', code, `${finding} ${needs} Or name a running broker in KAFKA_BROKERS.`);
}

async function requireJava(): Promise<void> {
  const { stderr } = await execute(javaCommand(), ['-version']).catch(() => {
    throw missingTool('java_missing', `Java was not found (as "${javaCommand()}").`);
  });
  const version = Number(/version "(?:1\.)?(\d+)/.exec(stderr)?.[1]);
  if (version < LEAST_JAVA) throw missingTool('java_too_old', `This is Java ${version}.`);
}

const pomOf = (version: string) => `<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>sidestream</groupId><artifactId>local-kafka</artifactId><version>1</version>
  <dependencies>
    <dependency><groupId>org.apache.kafka</groupId><artifactId>kafka_2.13</artifactId><version>${version}</version></dependency>
    <dependency><groupId>org.slf4j</groupId><artifactId>slf4j-simple</artifactId><version>1.7.36</version></dependency>
  </dependencies>
</project>
`;

export function cacheFolder(): string {
  const { SIDESTREAM_CACHE, XDG_CACHE_HOME } = process.env;
  return resolve(SIDESTREAM_CACHE || join(XDG_CACHE_HOME || join(homedir(), '.cache'), 'sidestream'));
}

async function download(version: string, folder: string): Promise<void> {
  await writeFile(join(folder, 'pom.xml'), pomOf(version));
  const args = ['--quiet', '--batch-mode', 'dependency:copy-dependencies', '-DoutputDirectory=.'];
  // On Windows, Maven is a batch file.
  await execute('mvn', args, { cwd: folder, shell: process.platform === 'win32' }).catch((cause) => {
    if (cause.code === 'ENOENT') throw missingTool('maven_missing', 'Maven was not found (as "mvn").');
    const [firstLine] = `${cause.stdout}${cause.stderr}`.trim().split('\n');
    const message = `Maven could not fetch Kafka ${version}. Check the network and Maven's settings. ${firstLine}`;
    throw new SidestreamError('fatal', 'kafka_not_fetched', message, { cause });
  });
}

/** The class path of Apache Kafka's official jars, which are fetched on first use. */
export async function kafkaClassPath(version: string, log: Log): Promise<string> {
  await requireJava();
  const folder = join(cacheFolder(), `kafka-${version}`);
  if (!existsSync(folder)) {
    log.info(`Fetching Apache Kafka ${version} into ${folder}. This happens once.`);
    await mkdir(cacheFolder(), { recursive: true });
    // The folder appears whole or not at all, even if this is interrupted or another process does the same.
    const partial = await mkdtemp(`${folder}.partial-`);
    try {
      await download(version, partial);
      await rename(partial, folder);
    } catch (error) {
      await rm(partial, { recursive: true, force: true });
      if (!existsSync(folder)) throw error;
    }
  }
  return join(folder, '*');
}
