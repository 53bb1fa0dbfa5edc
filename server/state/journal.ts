/** Lines that any number of writers append, and that every reader sees in the same order. */
export interface Journal {
  /** Resolves when the line, and all before it, has been passed to the listener. */
  append(line: string): Promise<void>;
  /** Resolves when all that has been written so far has been passed to the listener. */
  catchUp(): Promise<void>;
  close(): Promise<void>;
}

export interface JournalListener {
  /** May throw, which ends the reading. */
  line(line: string): void;
  failed(error: unknown): void;
}
