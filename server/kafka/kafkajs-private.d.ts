// kafkajs declares no types for these. `kafkajs.ts` gives types to all that it takes from them.
declare module 'kafkajs/src/*';
