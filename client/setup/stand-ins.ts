/** Spaces, semicolons and commas separate the values, but a comma between digits may also be part of a number. */
export function parseStandIns(text: string): { values?: (number | string)[]; problem?: string } {
  const unclear = /[^\s,;]*\d,\d[^\s,;]*/.exec(text)?.[0];
  if (unclear) {
    return { problem: `${unclear} could be one number or two. Put a space between two, or write one as in 1234.5.` };
  }
  return { values: text.match(/[^\s,;]+/g)?.map((word) => (Number.isFinite(Number(word)) ? Number(word) : word)) };
}
