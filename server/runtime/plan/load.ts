import { readFile } from 'node:fs/promises';
import { dirname, resolve } from 'node:path';
import { type Document, isMap, isNode, isScalar, isSeq, LineCounter, parseDocument, type Scalar, visit } from 'yaml';
import type { PipelineConfig, PipelineInput } from '../../../shared/pipeline.ts';
import { InvalidSettings, refuseAny, type SettingPath, SidestreamError, settingName } from '../../base/errors.ts';
import { checkPipeline } from './check.ts';
import { nameOfFile } from './paths.ts';
import { Variables } from './variables.ts';

type Settings = Record<string, unknown>;

/** What is given beside the file. `read` and `rule` may be given in part. */
type Overrides = Partial<Omit<PipelineInput, 'rule'>> & { rule?: Partial<PipelineInput['rule']> };

const isSettings = (value: unknown): value is Settings =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

/** Flags change single entries of these, and replace any other setting whole. */
const MERGED = ['read', 'rule', 'compute', 'groups'];

function withOverrides(settings: Settings, overrides: Settings): Settings {
  const merged = { ...settings };
  for (const [key, value] of Object.entries(overrides)) {
    if (value === undefined) continue;
    const base = settings[key] ?? {};
    if (!MERGED.includes(key) || !isSettings(value)) merged[key] = value;
    else if (isSettings(base) && Object.values(value).some((part) => part !== undefined)) {
      merged[key] = withOverrides(base, value);
    }
  }
  return merged;
}

/** Whether the setting at `path` came from the overrides, and so has no line. */
function isOverridden([key, ...rest]: SettingPath, overrides: Settings): boolean {
  const value = overrides[String(key)];
  const isSection = key === 'read' || key === 'rule';
  const goesByEntry = isSection || (MERGED.includes(String(key)) && rest.length > 0);
  return goesByEntry && isSettings(value) ? isOverridden(rest, value) : value !== undefined;
}

/** Where a setting is written, or else the nearest setting around it. */
function offsetOf(document: Document, path: SettingPath): number {
  let node: unknown = document.contents;
  let offset = document.contents?.range?.[0] ?? 0;
  for (const step of path) {
    const pair = isMap(node) ? node.items.find(({ key }) => isScalar(key) && String(key.value) === step) : undefined;
    node = isSeq(node) ? node.get(step, true) : pair?.value;
    const written = pair?.key ?? node;
    if (isNode(written)) offset = written.range?.[0] ?? offset;
  }
  return offset;
}

async function readText(path: string): Promise<string> {
  try {
    return await readFile(path, 'utf8');
  } catch (cause) {
    const message = `The pipeline file ${path} cannot be read (${(cause as NodeJS.ErrnoException).code}). Name a YAML file.`;
    throw new SidestreamError('usage', 'pipeline_unreadable', message, { cause });
  }
}

function settingsOf(document: Document): Settings {
  let settings: unknown;
  try {
    settings = document.toJS();
    // An alias inside its own anchor makes a loop, which this refuses.
    JSON.stringify(settings);
  } catch {
    const message =
      'An alias (*name) has no anchor before it, or repeats without end. Put text that begins with * in quotes';
    throw new InvalidSettings([{ path: [], message }]);
  }
  if (isSettings(settings)) return settings;
  throw new InvalidSettings([
    { path: [], message: 'This is no pipeline. Begin with a line such as source: { kafka: TOPIC }' },
  ]);
}

/** The parser's own check compares every pair of keys, which takes minutes for the thresholds of 100,000. */
function repeatedKeyIn(document: Document): { code: string; pos: [number] } | undefined {
  let repeated: Scalar | undefined;
  visit(document, {
    Map(_, { items }) {
      const seen = new Set();
      const keys = items.map(({ key }) => key).filter(isScalar);
      repeated ??= keys.find(({ value }) => seen.size === seen.add(value).size);
    },
  });
  return repeated && { code: 'DUPLICATE_KEY', pos: [repeated.range![0]] };
}

async function load(path: string, overrides: Overrides): Promise<PipelineConfig> {
  const variables = new Variables();
  const lineCounter = new LineCounter();
  // Pretty errors would quote the file, passwords and all. Keys stay text, so that the key 007 is not 7.
  const options = { lineCounter, prettyErrors: false, stringKeys: true, merge: true, uniqueKeys: false };
  const document = parseDocument(variables.hide(await readText(path)), options);
  const placeOf = (offset: number) => `${path}:${lineCounter.linePos(offset).line}`;

  const syntaxError = document.errors[0] ?? document.warnings[0] ?? repeatedKeyIn(document);
  if (syntaxError) {
    const reason = syntaxError.code.toLowerCase().replaceAll('_', ' ');
    const message = `This is not valid YAML (${reason}). Check indentation and brackets, give each key once, and put quotes around text that has any of : # { [ ! *`;
    throw new InvalidSettings([{ path: [], message }], 'invalid_pipeline', () => placeOf(syntaxError.pos[0]));
  }

  try {
    const name = nameOfFile(path);
    const settings = variables.fill(settingsOf(document)) as Settings;
    refuseAny(variables.mistakes.filter((mistake) => !isOverridden(mistake.path, overrides)));
    return checkPipeline(withOverrides({ name, ...settings }, overrides), dirname(resolve(path)));
  } catch (error) {
    if (!(error instanceof InvalidSettings)) throw error;
    throw new InvalidSettings(error.mistakes, error.code, (setting) => {
      const place = isOverridden(setting, overrides) ? `${path}, as overridden` : placeOf(offsetOf(document, setting));
      return setting.length > 0 ? `${place}: ${settingName(setting)}` : place;
    });
  }
}

/** Reads and checks a pipeline file, and reports each mistake with its line. `pace` is for the file that it reads. */
export async function loadPipelineFile(
  path: string,
  overrides: Overrides = {},
  pace: { follow?: boolean; speed?: number } = {},
): Promise<PipelineConfig> {
  const config = await load(path, overrides);
  if (!pace.follow && !pace.speed) return config;
  if ('file' in config.source) return load(path, { ...overrides, source: { file: config.source.file, ...pace } });
  throw new SidestreamError('usage', 'wrong_call', `--follow and --speed are for files, which ${path} does not read.`);
}
