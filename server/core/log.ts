/** Warn when nothing was lost; report an error when someone must act. */
export interface Log {
  info(message: string): void;
  warn(message: string): void;
  error(message: string): void;
}
