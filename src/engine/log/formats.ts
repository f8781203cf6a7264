/** The format that this release writes. It reads every earlier one too. */
export const FORMAT = 3;

/** A log was written by a later release. It is not damaged, and is left to the workers that can read it. */
export class LaterFormatError extends Error {
  override readonly name = 'LaterFormatError';
}
