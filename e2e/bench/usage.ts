import { readFileSync } from 'node:fs';

/** Linux reports CPU time in hundredths of a second, whatever its own clock. */
const TICKS_PER_SECOND = 100;
/** Among the fields of /proc/PID/stat that follow the command's name. */
const USER_TICKS = 11;
const SYSTEM_TICKS = 12;

/** What a running process has used so far, with all its threads. */
export function usageOf(pid: number): { cpuSeconds: number; megabytes: number; peakMegabytes: number } {
  const stat = readFileSync(`/proc/${pid}/stat`, 'utf8').split(') ').at(-1)!.split(' ');
  const status = readFileSync(`/proc/${pid}/status`, 'utf8');
  const megabytesOf = (kibibytes: RegExp) => (Number(kibibytes.exec(status)![1]) * 1024) / 1e6;
  return {
    cpuSeconds: (Number(stat[USER_TICKS]) + Number(stat[SYSTEM_TICKS])) / TICKS_PER_SECOND,
    megabytes: megabytesOf(/VmRSS:\s*(\d+)/),
    peakMegabytes: megabytesOf(/VmHWM:\s*(\d+)/),
  };
}
