import type { StartChoice, StoredPipeline } from '../../shared/setup.ts';
import { call } from '../connection/http.ts';

export const storedUrl = (name: string, path = '') => `api/setup/pipelines/${encodeURIComponent(name)}${path}`;

/** Whether it does nothing until someone starts it. */
export const isAtRest = ({ state }: StoredPipeline) => state === 'stopped' || state === 'failed';

export const startStored = (name: string, choice: StartChoice = {}) =>
  call(storedUrl(name, '/start'), { body: choice });
