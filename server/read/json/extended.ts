// MongoDB's extended JSON wraps a number in an object that names its type, which may differ from record to record.

const WRAPPED = /^(\{\s*"\$number(?:Int|Long|Double|Decimal)"\s*:\s*")([-+.\w]+)"\s*\}$/;

/** The number in the JSON text of such an object, and where it starts. */
export function wrappedNumberIn(json: string): { text: string; at: number } | undefined {
  const [, before, text] = WRAPPED.exec(json) ?? [];
  return text === undefined ? undefined : { text, at: before!.length };
}

/** No such object is longer, however it is indented. */
export const MAX_WRAPPED_BYTES = 256;
