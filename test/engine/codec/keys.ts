import { createCipheriv, createDecipheriv, createHash, hkdfSync } from 'node:crypto';
import { aesGcm, type Codec } from 'rxjs-juggle/engine';

export const keyOf = (id: string) => ({ id, key: createHash('sha256').update(id).digest() });
export const withKeys = (...ids: string[]) => aesGcm({ keys: ids.map(keyOf) });

const subkeyOf = (id: string, salt: Uint8Array) =>
  Buffer.from(hkdfSync('sha256', keyOf(id).key, salt, 'rxjs-juggle aesGcm', 32));

/** The layout that `aesGcm` documents, on Node's own cipher. It answers at once, and so runs in virtual time. */
export function instantAesGcm(...ids: string[]): Codec {
  return {
    encode(bytes, { scope }) {
      const iv = crypto.getRandomValues(new Uint8Array(12));
      const salt = crypto.getRandomValues(new Uint8Array(16));
      const cipher = createCipheriv('aes-256-gcm', subkeyOf(ids[0], salt), iv).setAAD(Buffer.from(scope));
      const id = Buffer.from(ids[0]);
      return Buffer.concat([
        Buffer.of(2, id.length),
        id,
        salt,
        iv,
        cipher.update(bytes),
        cipher.final(),
        cipher.getAuthTag(),
      ]);
    },
    decode(bytes, { scope }) {
      const saltAt = 2 + bytes[1];
      const ivAt = bytes[0] === 1 ? saltAt : saltAt + 16;
      const id = Buffer.from(bytes.subarray(2, saltAt)).toString();
      if (!ids.includes(id)) throw new Error(`no key "${id}"`);
      const key = bytes[0] === 1 ? keyOf(id).key : subkeyOf(id, bytes.subarray(saltAt, ivAt));
      const cipher = createDecipheriv('aes-256-gcm', key, bytes.subarray(ivAt, ivAt + 12));
      cipher.setAAD(Buffer.from(scope)).setAuthTag(bytes.subarray(-16));
      return Buffer.concat([cipher.update(bytes.subarray(ivAt + 12, -16)), cipher.final()]);
    },
  };
}
