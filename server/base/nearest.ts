import { distance } from 'fastest-levenshtein';

const MOST_EDITS = 2;

/** The choice that `word` is most likely a slip for. */
export function nearest(word: string, choices: string[]): string | undefined {
  const [best] = choices
    .map((choice) => ({ choice, edits: distance(word.toLowerCase(), choice.toLowerCase()) }))
    .filter(({ choice, edits }) => edits <= MOST_EDITS && edits < choice.length)
    .sort((a, b) => a.edits - b.edits);
  return best?.choice;
}

/** What to write in place of `word`. */
export function suggest(word: string, choices: string[]): string {
  const choice = nearest(word, choices);
  return choice ? `Did you mean ${choice}?` : `Choose from ${choices.join(', ')}.`;
}
