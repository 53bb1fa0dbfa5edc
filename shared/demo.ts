/** What a read-committed reader found when it compared a source topic with its outputs. */
export interface Audit {
  /** The source's records that were looked for. */
  compared: number;
  /** Those that are in no output. */
  lost: number;
  /** Records in the outputs beyond those of the source. */
  repeated: number;
}

/** A worker's death and recovery, in epoch milliseconds. The fields arrive in this order. */
export interface Crash {
  killedAt: number;
  resumedAt?: number;
  caughtUpAt?: number;
  audit?: Audit;
  /** Why there will be no audit. */
  failure?: string;
}

export interface DemoInfo {
  /** Readings a second. */
  rate: number;
  /** Where that is lower than what the request allows. */
  maxRate?: number;
  /** Only where a worker can be crashed. The newest is last. */
  crashes?: Crash[];
}

export const isOver = ({ audit, failure }: Crash): boolean => audit !== undefined || failure !== undefined;
