/** The number that `text` spells in digits alone, or undefined if there is none within the range. */
export function parseWholeNumber(text: string, least: number, most: number): number | undefined {
  const number = Number(text);
  return /^\d+$/.test(text) && number >= least && number <= most ? number : undefined;
}
