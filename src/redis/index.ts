export type { RedisClient } from './drivers.js';
export { type RedisMessage, redisQueue, type RedisQueueConfig } from './redisQueue.js';
