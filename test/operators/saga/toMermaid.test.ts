import { toMermaid } from 'rxjs-juggle';
import { describe, expect, it } from 'vitest';
import { play, saga } from './play.js';
import { after, step } from './trace.js';

const plain = { execute: () => {} };
const linesOf = (...given: Parameters<typeof toMermaid>) => toMermaid(...given).split('\n');

describe('toMermaid', () => {
  it('draws steps, groups and compensations in their order', () => {
    const definition = saga()
      .step('a', step())
      .parallel((group: any) => group.step('b', plain).sleep('c', { due: 1, when: () => true }))
      .step('d', { ...plain, irreversible: true });

    expect(linesOf(definition)).toEqual([
      'flowchart TD',
      '  n0["a"]',
      '  n0 -.-> n0u[/"undo a"/]',
      '  n1["b"]',
      '  n0 --> n1',
      '  n2(["c (sleep, optional)"])',
      '  n0 --> n2',
      '  n3["d (irreversible)"]',
      '  n1 --> n3',
      '  n2 --> n3',
    ]);
  });

  it('draws each container as a box, with no arrow between the members of a race or switch', () => {
    const inner = { saga: saga().step('x', plain).step('y', plain), input: () => 0 };
    const cases = (group: any) => group.step('free', plain).child('pro', inner);
    const definition = saga().race('r', (race: any) => race.waitFor('w').switch('s', () => 'free', cases));

    expect(linesOf(definition).slice(1)).toEqual([
      '  subgraph n0["r (race)"]',
      '    n0_0(["w (waitFor)"])',
      '    subgraph n0_1["s (switch)"]',
      '      n0_1_0["free"]',
      '      subgraph n0_1_1["pro (child)"]',
      '        n0_1_1_0["x"]',
      '        n0_1_1_1["y"]',
      '        n0_1_1_0 --> n0_1_1_1',
      '      end',
      '    end',
      '  end',
    ]);
  });

  it('shows the statuses of an execution, and counts those of items', () => {
    const item = saga().step('x', { execute: ({ input }: any) => after(input) });
    const definition = saga()
      .each('all', { saga: item, items: () => [1, 1, 9], maxConcurrent: 3 })
      .step('z', plain);

    expect(linesOf(definition, play(definition).snapshotAt(5)).slice(1)).toEqual([
      '  subgraph n0["all (each, running)"]',
      '    n0_0["x (2 completed, 1 running)"]',
      '    style n0_0 stroke:#0969da,stroke-width:2px',
      '  end',
      '  style n0 stroke:#0969da,stroke-width:2px',
      '  n1["z (pending)"]',
      '  n0 --> n1',
      '  style n1 stroke:#8c959f,stroke-width:2px',
    ]);
  });

  it.each([
    ['"]\nclick n0', '#34;#93;#10;click#32;n0'],
    ['<b>`*a*`#1;', '#60;b#62;#96;#42;a#42;#96;#35;1#59;'],
    ['-größe-2', '#45;größe-2'],
  ])('keeps the name %j as text', (name, escaped) => {
    expect(linesOf(saga().step(name, plain))).toEqual(['flowchart TD', `  n0["${escaped}"]`]);
  });

  it('refuses what is no saga, or no snapshot', () => {
    expect(() => toMermaid({} as any)).toThrow('toMermaid: the saga must be a saga from defineSaga');
    expect(() => toMermaid(saga(), {} as any)).toThrow('toMermaid: the execution must be a snapshot with steps');
  });
});
