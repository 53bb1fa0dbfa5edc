import { SidestreamError } from '../base/errors.ts';

export const wrongCall = (message: string) => new SidestreamError('usage', 'wrong_call', message);
