/** The start of a SHA-256 in base64url. The module is loaded on first use, since `split` seldom needs it. */
export const shortDigest = (content: string | Uint8Array, length: number): string =>
  process.getBuiltinModule('node:crypto').createHash('sha256').update(content).digest('base64url').slice(0, length);
