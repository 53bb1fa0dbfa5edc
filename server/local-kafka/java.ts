import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { SidestreamError } from '../core/errors.ts';

const LEAST_JAVA = 17;

const INSTALL_COMMANDS: Partial<Record<NodeJS.Platform, string>> = {
  linux: '"sudo apt-get install default-jdk-headless maven" (on Fedora, "sudo dnf install java-latest-openjdk maven")',
  darwin: '"brew install --cask temurin" and "brew install maven"',
  win32: '"choco install temurin maven"',
};

export const execute = promisify(execFile);

export const javaCommand = () => (process.env.JAVA_HOME ? join(process.env.JAVA_HOME, 'bin', 'java') : 'java');

export function missingTool(code: string, finding: string): SidestreamError {
  const how = INSTALL_COMMANDS[process.platform] ?? "your system's packages";
  const needs = `A local Kafka needs Java ${LEAST_JAVA} or newer and Maven: install them with ${how}.`;
  return new SidestreamError('usage', code, `${finding} ${needs} Or name a running broker in KAFKA_BROKERS.`);
}

export async function requireJava(): Promise<void> {
  const { stderr } = await execute(javaCommand(), ['-version']).catch(() => {
    throw missingTool('java_missing', `Java was not found (as "${javaCommand()}").`);
  });
  const version = Number(/version "(?:1\.)?(\d+)/.exec(stderr)?.[1]);
  if (version < LEAST_JAVA) throw missingTool('java_too_old', `This is Java ${version}.`);
}
