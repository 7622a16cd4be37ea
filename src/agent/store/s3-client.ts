import { hash } from 'node:crypto';
import { DeleteObjectsCommand, S3Client, type S3ServiceException } from '@aws-sdk/client-s3';
import { NodeHttpHandler } from '@smithy/node-http-handler';
import type { StoreAddress } from '../../protocol/files.ts';
import { Failed, messageOf } from '../failure.ts';
import type { Verdict } from './retry.ts';

/** Credentials are found as by any AWS client: in the environment, or from the pod's identity. */
export function connect({ endpoint, region }: Extract<StoreAddress, { kind: 's3' }>, stallMs: number): S3Client {
  if (endpoint !== undefined && !/^https?:$/.test(URL.parse(endpoint)?.protocol ?? '')) {
    const problem = `storage.s3.endpoint must be a URL that starts with http:// or https://, not ${JSON.stringify(endpoint)}`;
    throw new Failed('StorageFailed', problem);
  }
  return new S3Client({
    region: region ?? 'us-east-1',
    endpoint,
    forcePathStyle: endpoint !== undefined,
    followRegionRedirects: endpoint === undefined,
    maxAttempts: 1,
    // Not every server knows the newer checksums, and an output's index holds its own.
    requestChecksumCalculation: 'WHEN_REQUIRED',
    responseChecksumValidation: 'WHEN_REQUIRED',
    expectContinueHeader: false,
    requestHandler: new NodeHttpHandler({ connectionTimeout: stallMs, socketTimeout: stallMs }),
  });
}

/** The client proves this request with a CRC, but many servers other than AWS take only the older MD5. */
export function deleteObjects(Bucket: string, Objects: { Key: string | undefined }[]): DeleteObjectsCommand {
  const command = new DeleteObjectsCommand({ Bucket, Delete: { Objects, Quiet: true } });
  command.middlewareStack.add(
    (next) => (args) => {
      const { headers, body } = args.request as { headers: Record<string, string>; body: string };
      headers['content-md5'] = hash('md5', body, 'base64');
      return next(args);
    },
    { step: 'build' },
  );
  return command;
}

export function statusOf(error: unknown): number | undefined {
  return (error as Partial<S3ServiceException>).$metadata?.httpStatusCode;
}

function kindOf(error: unknown): Verdict['kind'] {
  const { name } = error as Error;
  const status = statusOf(error) ?? 0;
  if (status === 501) return 'refused';
  if (name === 'NoSuchKey') return 'missing';
  if (status === 507 || /StorageFull|Quota.*Exceeded|InsufficientStorage|InsufficientCapacity/.test(name))
    return 'full';
  if (['RequestTimeout', 'RequestTimeTooSkewed', 'OperationAborted'].includes(name)) return 'down';
  if (/certificate/i.test(messageOf(error))) return 'refused';
  return status >= 300 && status < 500 && status !== 408 && status !== 429 ? 'refused' : 'down';
}

export function judge(error: unknown): Verdict {
  const status = statusOf(error);
  const answer = status === undefined ? '' : `${status} ${(error as Error).name}: `;
  return { kind: kindOf(error), cause: answer + messageOf(error).split('\n')[0]?.slice(0, 500) };
}
