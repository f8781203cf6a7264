import { expect, it } from 'vitest';
import { Floors } from '../../src/postgres/claiming/Floors.js';

const at = (position: number, priority = 0) => ({ position, priority });
const startsOf = (floors: Floors, now: number) => floors.begin(now).map(({ firstPosition }) => firstPosition);

function afterScan(scanned: number, claims = [at(50)]) {
  const floors = new Floors();
  floors.begin(0);
  floors.end(0, claims, scanned);
  return floors;
}

it('begins at the start while that is cheap', () => {
  expect(startsOf(afterScan(900), 0)).toEqual([0]);
});

it('begins at the last claim of each priority, and covers every other priority whole', () => {
  expect(afterScan(10_000, [at(70, 5), at(40), at(50)]).begin(0)).toEqual([
    { firstRank: -(2 ** 31), firstPosition: 0, lastRank: ~6 },
    { firstRank: ~5, firstPosition: 70, lastRank: ~1 },
    { firstRank: ~0, firstPosition: 50, lastRank: 2 ** 31 - 1 },
  ]);
});

it('rests from the start for longer the more it had to pass', () => {
  expect([startsOf(afterScan(10_000), 99), startsOf(afterScan(10_000), 100), startsOf(afterScan(20_000), 199)]).toEqual(
    [[0, 50], [0], [0, 50]],
  );
});

it('keeps to a hint that came while a claim was under way', () => {
  const floors = afterScan(10_000);
  floors.begin(1);
  floors.lower(55);
  floors.end(1, [at(60)], 5);
  expect(startsOf(floors, 2)).toEqual([0, 55]);
});
