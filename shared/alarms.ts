// Alarms, acknowledgements and mutes. All routes are under `/api/pipelines/NAME/`.
import { z } from 'zod';
import type { AlarmCounts, Episode } from './status.ts';

export const MAX_MUTES = 1000;

const note = z.string().max(500).optional();
const author = z.string().max(80).optional();

/** `POST alarms/ID/acknowledge`, which answers with the `Alarm`. `DELETE` takes it back. Also for `alarms/ID/retire`. */
export const acknowledgeSchema = z.strictObject({ note, author });

export interface Acknowledgement {
  /** Epoch milliseconds. */
  at: number;
  author: string;
  note: string;
}

/** `POST mutes`, which answers with the `Mute`. All that is given must match. `DELETE mutes/ID` ends it. */
export const muteSchema = z.strictObject({
  key: z.string().max(2048).optional(),
  group: z.string().max(2048).optional(),
  watch: z.string().max(80).optional(),
  until: z.number().describe('Epoch milliseconds'),
  note,
  author,
});

export type MuteRequest = z.infer<typeof muteSchema>;

export interface Mute extends Omit<MuteRequest, 'note' | 'author'>, Acknowledgement {
  id: string;
}

/** `GET mutes`: those that have not ended. */
export interface MuteList {
  mutes: Mute[];
}

export interface Alarm extends Episode {
  acknowledged: boolean;
  acknowledgement?: Acknowledgement;
  muted: boolean;
}

/** `GET alarms?take=N&search=TEXT`. Without `take` it gives all. */
export const alarmsQuerySchema = z.object({
  take: z.coerce.number().int().min(0).optional(),
  search: z.string().max(200).optional(),
});

export interface AlarmList extends AlarmCounts {
  /** Those that need attention first, then the critical ones, then the newest. */
  alarms: Alarm[];
}
