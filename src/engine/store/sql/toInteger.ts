/** Makes any number fit where SQL takes a whole one, such as `limit`. */
export function toInteger(value = Infinity): number {
  return Math.max(0, Math.min(Math.floor(value), Number.MAX_SAFE_INTEGER));
}
