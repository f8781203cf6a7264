/** Half of a SHA-256, which is more than the random part of a UUID. */
const ID_BYTES = 16;

/**
 * The id for which an owner's key stands. No owner can choose or test an id of another's, or of the server's own. Stored
 * executions have these ids, so a change here would run a repeated submission twice.
 */
export async function ownedId(owner: string, key: string): Promise<string> {
  const digest = await crypto.subtle.digest('SHA-256', new TextEncoder().encode(JSON.stringify([owner, key])));
  return Array.from(new Uint8Array(digest, 0, ID_BYTES), (byte) => byte.toString(16).padStart(2, '0')).join('');
}
