import { existsSync, readFileSync } from 'node:fs';
import { mkdir, readdir, readFile, rename, rm, writeFile } from 'node:fs/promises';
import { basename, join } from 'node:path';
import writeFileAtomic from 'write-file-atomic';
import type { StoredFiles } from '../../../shared/setup.ts';
import { tryOr } from '../../base/errors.ts';

const DATA = 'data';
const ID = 'id';
const UPLOAD_NAME = 'upload-name';

/**
 * Empty files that outlast the process. `stopped`: it is not to start by itself. `new`: it has not begun yet, and must
 * ask before it goes on from what an earlier pipeline saved under its name.
 */
type Mark = 'stopped' | 'new' | 'uses-demo-kafka';

export interface NewFiles {
  yaml: string;
  usesDemoKafka: boolean;
  /** `name` is what the user's own copy is called. */
  upload?: { path: string; name?: string };
}

/** How a stored pipeline's file names its upload. */
export const sourcePathOf = (upload: string): string => `${DATA}/${basename(upload)}`;

/** The folder of a pipeline that was made in the page. The pipeline exists for as long as its file does. */
export class StoredFolder {
  readonly pipelineFile: string;
  readonly state: string;

  constructor(readonly path: string) {
    this.pipelineFile = join(path, 'pipeline.yaml');
    this.state = join(path, 'state');
  }

  exists(): boolean {
    return existsSync(this.pipelineFile);
  }

  id(): string {
    return tryOr(() => readFileSync(join(this.path, ID), 'utf8'), '');
  }

  has(mark: Mark): boolean {
    return existsSync(join(this.path, mark));
  }

  set(mark: Mark, isSet: boolean): Promise<void> {
    return isSet ? writeFile(join(this.path, mark), '') : rm(join(this.path, mark), { force: true });
  }

  /** Moves the upload in. */
  async write(id: string, { yaml, usesDemoKafka, upload }: NewFiles): Promise<void> {
    // A crash may have left a folder without its file.
    await this.remove();
    await mkdir(this.path, { recursive: true });
    if (upload) {
      await mkdir(join(this.path, DATA));
      await rename(upload.path, join(this.path, sourcePathOf(upload.path)));
      if (upload.name) await writeFile(join(this.path, UPLOAD_NAME), upload.name);
    }
    await writeFile(join(this.path, ID), id);
    await this.set('uses-demo-kafka', usesDemoKafka);
    await this.set('new', true);
    await writeFileAtomic(this.pipelineFile, yaml);
  }

  /** Undoes `write`, so that the upload can be used again. */
  async discard({ upload }: NewFiles): Promise<void> {
    if (upload) await rename(join(this.path, sourcePathOf(upload.path)), upload.path).catch(() => {});
    await this.remove();
  }

  async remove(): Promise<void> {
    // First, so that a crash cannot leave a pipeline that has lost its state.
    await rm(this.pipelineFile, { force: true });
    await rm(this.path, { recursive: true, force: true });
  }

  async uploadPath(): Promise<string | undefined> {
    const [name] = await namesIn(join(this.path, DATA));
    return name && join(this.path, DATA, name);
  }

  async read(): Promise<StoredFiles> {
    const [yaml, upload] = await Promise.all([readFile(this.pipelineFile, 'utf8'), this.uploadPath()]);
    const files = { name: basename(this.path), yaml, portableYaml: yaml, upload: null };
    const setting = upload && `file: ${sourcePathOf(upload)}`;
    if (!setting || !yaml.includes(setting)) return files;
    const name = await readFile(join(this.path, UPLOAD_NAME), 'utf8').catch(() => basename(upload));
    const portable = yaml.replace(setting, () => `file: ${JSON.stringify(name)}`);
    return { ...files, portableYaml: `# Keep ${name} in the same folder as this file.\n${portable}`, upload: name };
  }
}

/** The names in a folder that may not have been made yet. */
export const namesIn = (folder: string): Promise<string[]> => readdir(folder).catch(() => []);
