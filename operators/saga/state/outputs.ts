import type { Branch, NodeState } from './state.js';

/** Up to this many nodes, copying all their outputs for each reader is cheap. */
export const FEW_NODES = 64;

/** Turns a value as the state keeps it into one that the user may have. */
export type Decode = (kept: unknown) => unknown;

/** The output of a node that has completed. A container's is made of its children's. */
export function outputOf({ body, output }: NodeState, decode: Decode): unknown {
  if (!body) return decode(output);
  const { positions, size, winner } = body.setup;
  if (winner) return { name: winner, output: copyOutputs(body, size, decode)[winner] };
  if (positions) return copyOutputs(body, size, decode);
  return Array.from({ length: size }, (_, index) => {
    const item = body.nodes.at(index);
    return item?.completed ? outputOf(item, decode) : undefined;
  });
}

/** The outputs of the completed nodes among the first `count`, as a plain object. */
export function copyOutputs({ nodes }: Branch, count: number, decode: Decode): Record<string, unknown> {
  const outputs: Record<string, unknown> = {};
  for (let position = 0; position < count; position++) {
    const node = nodes.at(position);
    if (node?.completed) outputs[node.name] = outputOf(node, decode);
  }
  return outputs;
}

/** A context's `outputs`, made when first read. */
export class EarlierOutputs {
  readonly #branch: Branch;
  readonly #count: number;
  readonly #decode: Decode;
  #outputs: object | undefined;

  constructor(branch: Branch, count: number, decode: Decode) {
    this.#branch = branch;
    this.#count = count;
    this.#decode = decode;
  }

  get outputs(): object {
    return (this.#outputs ??= this.#count <= FEW_NODES ? this.#copy() : this.#view());
  }

  #copy(): object {
    return copyOutputs(this.#branch, this.#count, this.#decode);
  }

  /** Reads as the copy would, at a cost that does not grow with the saga. */
  #view(): object {
    const { setup, nodes } = this.#branch;
    const describe = (_: object, name: string | symbol): PropertyDescriptor | undefined => {
      const position = setup.positions?.get(name as string) ?? this.#count;
      const node = position < this.#count ? nodes.at(position) : undefined;
      return node?.completed
        ? { value: outputOf(node, this.#decode), enumerable: true, configurable: true }
        : undefined;
    };
    return new Proxy(
      {},
      {
        get: (target, name): unknown => (describe(target, name) ?? { value: Reflect.get(target, name) }).value,
        has: (target, name) => describe(target, name) !== undefined,
        ownKeys: () => Object.keys(this.#copy()),
        getOwnPropertyDescriptor: describe,
        defineProperty: () => false,
        deleteProperty: () => false,
      },
    );
  }
}
