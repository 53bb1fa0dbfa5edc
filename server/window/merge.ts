function mergeTwo(one: Int32Array, other: Int32Array, clock: Float64Array): Int32Array {
  const merged = new Int32Array(one.length + other.length);
  let left = 0;
  let right = 0;
  while (left < one.length && right < other.length) {
    const takesRight = +(clock[other[right]!]! < clock[one[left]!]!);
    merged[left + right] = takesRight ? other[right]! : one[left]!;
    right += takesRight;
    left += 1 - takesRight;
  }
  merged.set(left < one.length ? one.subarray(left) : other.subarray(right), left + right);
  return merged;
}

/** Merges lists of rows by their time. Each list keeps its order, even where its times step back. */
export function mergeByTime(lists: Int32Array[], clock: Float64Array): Int32Array {
  if (lists.length <= 1) return lists[0] ?? new Int32Array();
  const half = lists.length >> 1;
  return mergeTwo(mergeByTime(lists.slice(0, half), clock), mergeByTime(lists.slice(half), clock), clock);
}
