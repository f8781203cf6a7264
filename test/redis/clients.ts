const ignore = () => {};

/** Connects each of the two packages. Only the one that is used is loaded, which keeps a child's start short. */
export const clients = {
  async ioredis(url: string) {
    const { Redis } = await import('ioredis');
    const client = new Redis(url).on('error', ignore);
    return { client, close: () => client.disconnect() };
  },
  async redis(url: string) {
    const { createClient } = await import('redis');
    const client = await createClient({ url }).on('error', ignore).connect();
    return { client, close: () => client.destroy() };
  },
};

/** The same for a cluster, of which `url` is one node. */
export const clusters = {
  async ioredis(url: string) {
    const { Cluster } = await import('ioredis');
    const client = new Cluster([url]).on('error', ignore);
    return { client, close: () => client.disconnect() };
  },
  async redis(url: string) {
    const { createCluster } = await import('redis');
    const client = await createCluster({ rootNodes: [{ url }] })
      .on('error', ignore)
      .connect();
    return { client, close: () => client.destroy() };
  },
};
