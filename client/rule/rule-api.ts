import type { RuleChange, SettledChange } from '../../shared/api.ts';
import { call, pipelineUrl, Refusal, send } from '../connection/http.ts';
import { loadLocal, saveLocal } from '../hooks/local-storage.ts';

/** Long enough to send the most keys that a rule may have over a slow link. */
const TIMEOUT_MS = 60_000;

export type PutResult = 'made' | 'stale' | 'unknown' | { refusal: string };

/** A change that was sent, as it is named to its author. */
export interface SentChange {
  id: string;
  text: string;
}

/** What a `RuleWriter` needs from outside. */
export interface RuleApi {
  put(change: RuleChange): Promise<PutResult>;
  /** Rejects while the server or the broker is away. */
  settle(id: string): Promise<SettledChange>;
  /** The change whose outcome is unknown. It outlasts a reload. */
  unsettled: SentChange | null;
}

function resultOf(error: unknown): PutResult {
  if (!(error instanceof Refusal)) return 'unknown';
  const { code } = error.reply.error;
  if (code === 'stale_revision') return 'stale';
  // Any failure of the server or of a proxy may have come after the write.
  return error.status >= 500 ? 'unknown' : { refusal: error.message };
}

export function ruleApi(pipeline: string): RuleApi {
  const storageKey = `unsettled.${pipeline}`;
  return {
    put: (body) =>
      send(pipelineUrl(pipeline, 'rule'), { method: 'PUT', body, signal: AbortSignal.timeout(TIMEOUT_MS) }).then(
        (reply) => {
          // It holds all keys, whereas the next frame brings only the difference.
          reply.body?.cancel().catch(() => {});
          return 'made';
        },
        resultOf,
      ),
    settle: (id) =>
      call(pipelineUrl(pipeline, `changes/${id}/settle`), { method: 'POST', signal: AbortSignal.timeout(TIMEOUT_MS) }),
    get unsettled() {
      return loadLocal<SentChange | null>(storageKey, null);
    },
    set unsettled(change) {
      saveLocal(storageKey, change);
    },
  };
}
