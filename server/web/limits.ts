import { DAY_MS } from '../../shared/time-units.ts';

/** Room for a rule with the most keys that it may have. */
export const MAX_BODY_MB = 32;

/** For each client address. A drag sends up to 60 previews a second, and several people may share an address. */
export const MAX_REQUESTS = 3000;
export const REQUEST_SPAN_MS = 10_000;

export const MAX_CONNECTIONS = 2000;
export const MAX_SOCKETS = 200;
export const MAX_SOCKET_MESSAGE_BYTES = 4096;
/** A page acknowledges ten frames a second, and a few dozen at once after a stall. */
export const MAX_SOCKET_MESSAGES_A_SECOND = 200;

/** A page that is more frames behind than this is sent none until it has caught up. */
export const MAX_UNDRAWN_FRAMES = 20;
/** Packets queue only once the network's own buffers are full, so a page with this many has stalled. */
export const MAX_QUEUED_PACKETS = 50;

export const MAX_UPLOAD_MB = 500;
export const MAX_UPLOADS_AT_ONCE = 4;
/** Uploads that have not become a pipeline. */
export const MAX_WAITING_UPLOADS = 8;
export const UPLOAD_KEPT_MS = DAY_MS;
export const MAX_SAMPLES_AT_ONCE = 8;
