// The version is pinned: 1.6, which brings its own types, needs a newer Node-API than Node 20 has, and crashes there.
declare module 'fs-native-extensions' {
  export function tryLock(fd: number, offset: number, length: number, options: { shared: boolean }): boolean;
}
