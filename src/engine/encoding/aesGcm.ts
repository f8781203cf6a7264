import { isObject } from '../../../operators/support/check.js';
import type { Codec } from './Codec.js';
import { inWaves } from './inWaves.js';
import { IV_BYTES, SALT_BYTES, Subkeys } from './Subkeys.js';

/** One key of {@link aesGcm}. */
export interface AesGcmKey {
  /** Stored in the clear with each value, to find its key by. From 1 to 255 bytes. */
  readonly id: string;
  /** 32 random bytes. */
  readonly key: Uint8Array;
}

/** The options of {@link aesGcm}. */
export interface AesGcmConfig {
  /** The first encrypts. Each decrypts what was encrypted under its id. */
  readonly keys: readonly AesGcmKey[];
}

const LAYOUT = 2;
/** It has no salt, and is only read. */
const FIRST_LAYOUT = 1;
const KEY_BYTES = 32;
const MAX_ID_BYTES = 255;

/**
 * A codec that encrypts with AES-256-GCM, through WebCrypto. A value that was changed, or moved to another place in
 * the store, does not decrypt. It encrypts with subkeys, so one key serves for any number of values.
 *
 * ```text
 * 2 | length of id | key id | salt (16) | random IV (12) | ciphertext | tag (16)
 * ```
 *
 * The subkey is HKDF-SHA-256 of the key and the salt, with the info `rxjs-juggle aesGcm`. The scope is the additional data.
 */
export function aesGcm(config: AesGcmConfig): Codec {
  const given = checkKeys(config);
  const keys = new Map(given.map(({ id, key }) => [id, new Subkeys(key)]));
  const currentId = new TextEncoder().encode(given[0].id);
  const header = [LAYOUT, currentId.length, ...currentId];

  function subkeysOf(id: string): Subkeys {
    const subkeys = keys.get(id);
    if (!subkeys) throw new Error(`aesGcm has no key ${JSON.stringify(id)}`);
    return subkeys;
  }

  const fresh = subkeysOf(given[0].id).fresh();
  const together = inWaves();

  return {
    async encode(bytes, { scope }) {
      const { salt, key, iv } = fresh.next().value;
      const encrypted = await together(crypto.subtle.encrypt(cipher(iv, scope), await key, bytes as BufferSource));
      const ivAt = header.length + SALT_BYTES;
      const stored = new Uint8Array(ivAt + IV_BYTES + encrypted.byteLength);
      stored.set(header);
      stored.set(salt, header.length);
      stored.set(iv, ivAt);
      stored.set(new Uint8Array(encrypted), ivAt + IV_BYTES);
      return stored;
    },

    async decode(bytes, { scope }) {
      const [layout, idLength = 0] = bytes;
      if (layout !== LAYOUT && layout !== FIRST_LAYOUT) throw new Error('aesGcm did not encrypt this value');
      const saltAt = 2 + idLength;
      const ivAt = layout === LAYOUT ? saltAt + SALT_BYTES : saltAt;
      const id = new TextDecoder().decode(bytes.subarray(2, saltAt));
      const subkeys = subkeysOf(id);
      try {
        const key = await (layout === LAYOUT ? subkeys.of(bytes.subarray(saltAt, ivAt)) : subkeys.underived);
        const iv = bytes.subarray(ivAt, ivAt + IV_BYTES);
        const encrypted = bytes.subarray(ivAt + IV_BYTES) as BufferSource;
        return new Uint8Array(await together(crypto.subtle.decrypt(cipher(iv, scope), key, encrypted)));
      } catch (cause) {
        const why = 'it was changed or moved, or that id had another key';
        throw new Error(`aesGcm cannot decrypt a value with key ${JSON.stringify(id)}: ${why}`, { cause });
      }
    },
  };
}

function cipher(iv: Uint8Array, scope: string): AesGcmParams {
  return { name: 'AES-GCM', iv: iv as BufferSource, additionalData: new TextEncoder().encode(scope) };
}

/** It never quotes what it was given, which may be a key. */
function checkKeys(config: unknown): readonly [AesGcmKey, ...AesGcmKey[]] {
  const keys = isObject(config) ? config.keys : undefined;
  if (!Array.isArray(keys) || keys.length === 0) throw new TypeError('aesGcm: keys must be an array of { id, key }');

  const ids = new Set<string>();
  for (const [index, entry] of (keys as (Partial<AesGcmKey> | undefined)[]).entries()) {
    const { id, key } = entry ?? {};
    const refusal = (problem: string): Error => new TypeError(`aesGcm: keys[${index}].${problem}`);
    if (!isKeyId(id)) throw refusal(`id must be text of 1 to ${MAX_ID_BYTES} bytes`);
    if (ids.has(id)) throw refusal('id is that of an earlier key');
    if (!ArrayBuffer.isView(key)) throw refusal(`key must be a Uint8Array, such as Buffer.from(text, 'base64')`);
    if (key.byteLength !== KEY_BYTES) throw refusal(`key must have ${KEY_BYTES} bytes, but has ${key.byteLength}`);
    ids.add(id);
  }
  return keys as [AesGcmKey];
}

/** An id that does not come back from its bytes would encrypt what nothing decrypts. */
function isKeyId(id: unknown): id is string {
  if (typeof id !== 'string' || id === '') return false;
  const bytes = new TextEncoder().encode(id);
  return bytes.length <= MAX_ID_BYTES && new TextDecoder().decode(bytes) === id;
}
