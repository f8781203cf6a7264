import { createCipheriv } from 'node:crypto';
import fc from 'fast-check';
import { aesGcm } from 'rxjs-juggle/engine';
import { describe, expect, it, vi } from 'vitest';
import { Subkeys } from '../../../src/engine/encoding/Subkeys.js';
import { instantAesGcm, keyOf, withKeys } from './keys.js';

const secret = new TextEncoder().encode('hunter2');
const here = { scope: 'here' };

describe('aesGcm', () => {
  it("agrees with Node's own cipher in both directions, under any key id and scope", () =>
    fc.assert(
      fc.asyncProperty(
        fc.uint8Array(),
        fc.string({ unit: 'grapheme' }),
        fc.constantFrom('a', 'ключ', 'k'.repeat(255)),
        async (bytes, scope, id) => {
          const [ours, theirs] = [withKeys(id), instantAesGcm(id)];
          expect([...(await theirs.decode(await ours.encode(bytes, { scope }), { scope }))]).toEqual([...bytes]);
          expect(await ours.decode(await theirs.encode(bytes, { scope }), { scope })).toEqual(bytes);
        },
      ),
      { seed: 17, numRuns: 50 },
    ));

  it('opens a value of the first layout, which has no subkey', async () => {
    const iv = new Uint8Array(12).fill(7);
    const cipher = createCipheriv('aes-256-gcm', keyOf('a').key, iv).setAAD(Buffer.from('here'));
    const stored = Buffer.concat([Buffer.of(1, 1, 97), iv, cipher.update(secret), cipher.final(), cipher.getAuthTag()]);
    expect(await withKeys('a').decode(stored, here)).toEqual(secret);
  });

  it('gives each process its own subkey, and another when that has had its share of values', () => {
    const salts = [1, 2].flatMap(() => {
      const fresh = new Subkeys(keyOf('a').key).fresh(128);
      return Array.from({ length: 300 }, () => String(fresh.next().value.salt));
    });
    const shares = [...new Set(salts)].map((salt) => salts.filter((it) => it === salt).length);
    expect(shares).toEqual([128, 128, 44, 128, 128, 44]);
  });

  it('derives a subkey once in each process', async () => {
    const [writer, reader] = [withKeys('a'), withKeys('a')];
    const derive = vi.spyOn(crypto.subtle, 'deriveKey');
    await Promise.all(Array.from({ length: 100 }, async () => reader.decode(await writer.encode(secret, here), here)));
    expect(derive).toHaveBeenCalledTimes(2);
    derive.mockRestore();
  });

  it('never gives the same bytes twice', async () => {
    const codec = withKeys('a');
    const all = await Promise.all(Array.from({ length: 200 }, async () => codec.encode(secret, here)));
    expect(new Set(all.map(String)).size).toBe(200);
  });

  it('answers calls that began together in one turn, so that their writes share a commit, each with its own outcome', async () => {
    const codec = withKeys('a');
    const [small, large] = [await codec.encode(secret, here), await codec.encode(new Uint8Array(2 ** 23), here)];
    const outcomes: unknown[] = [];
    const calls = [codec.decode(small, { scope: 'there' }), codec.decode(small, here), codec.decode(large, here)];
    const heard = calls.map((call, index) =>
      Promise.resolve(call).then(
        ({ length }) => (outcomes[index] = length),
        () => (outcomes[index] = 'refused'),
      ),
    );
    await Promise.race(heard);
    await new Promise((resolve) => process.nextTick(resolve));
    expect(outcomes).toEqual(['refused', 7, 2 ** 23]);
  });

  it('encrypts with the first key, decrypts by id, and names a key that it lacks', async () => {
    const [old, rotated, renewed] = [withKeys('2026'), withKeys('2027', '2026'), withKeys('2027')];
    const before = await old.encode(secret, here);
    expect(await rotated.decode(before, here)).toEqual(secret);
    expect(await renewed.decode(await rotated.encode(secret, here), here)).toEqual(secret);
    await expect(renewed.decode(before, here)).rejects.toThrow('aesGcm has no key "2026"');
  });

  it('refuses a value with any byte changed, or cut off anywhere', async () => {
    const codec = withKeys('a');
    const stored = await codec.encode(secret, here);
    for (const at of stored.keys()) {
      const changed = stored.map((byte, index) => (index === at ? byte ^ 1 : byte));
      await expect(codec.decode(changed, here)).rejects.toThrow(/^aesGcm /);
      await expect(codec.decode(stored.subarray(0, at), here)).rejects.toThrow(/^aesGcm /);
    }
  });

  it('refuses another scope, and another key of the same id', async () => {
    const stored = await withKeys('a').encode(secret, here);
    const impostor = aesGcm({ keys: [{ ...keyOf('b'), id: 'a' }] });
    await expect(withKeys('a').decode(stored, { scope: 'there' })).rejects.toThrow(
      'cannot decrypt a value with key "a"',
    );
    await expect(impostor.decode(stored, here)).rejects.toThrow('cannot decrypt a value with key "a"');
  });

  it('lets its caller wipe the key', async () => {
    const { id, key } = keyOf('a');
    const codec = aesGcm({ keys: [{ id, key }] });
    key.fill(0);
    expect(await withKeys('a').decode(await codec.encode(secret, here), here)).toEqual(secret);
  });

  it.each([
    [undefined, 'keys must be an array of { id, key }'],
    [[], 'keys must be an array of { id, key }'],
    ['hunter2', 'keys must be an array of { id, key }'],
    [['hunter2'], 'keys[0].id must be text of 1 to 255 bytes'],
    [[keyOf('é'.repeat(128))], 'keys[0].id must be text of 1 to 255 bytes'],
    [[keyOf('\ud800')], 'keys[0].id must be text of 1 to 255 bytes'],
    [[keyOf('a'), keyOf('a')], 'keys[1].id is that of an earlier key'],
    [[{ id: 'a', key: 'hunter2' }], "keys[0].key must be a Uint8Array, such as Buffer.from(text, 'base64')"],
    [[{ id: 'a', key: secret }], 'keys[0].key must have 32 bytes, but has 7'],
  ])('refuses bad keys without quoting them (%#)', (keys: any, message) => {
    expect(() => aesGcm({ keys })).toThrow(new TypeError(`aesGcm: ${message}`));
  });
});
