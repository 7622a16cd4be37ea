import type { Readable } from 'node:stream';
import {
  AbortMultipartUploadCommand,
  CompleteMultipartUploadCommand,
  type CompletedPart,
  CreateMultipartUploadCommand,
  GetObjectCommand,
  HeadObjectCommand,
  ListMultipartUploadsCommand,
  ListObjectsV2Command,
  PutObjectCommand,
  type S3Client,
  UploadPartCommand,
} from '@aws-sdk/client-s3';
import type { StoreAddress } from '../../protocol/files.ts';
import { sendBlocks } from './blocks.ts';
import { checkedKey } from './keys.ts';
import { Retrier, within } from './retry.ts';
import { connect, deleteObjects, judge, statusOf } from './s3-client.ts';
import type { Patience, Store, Upload } from './store.ts';

/** S3 wants parts of at least 5 MiB, and at most 10,000 of them. */
const PART_BYTES = 5 * 1024 * 1024;
const MOST_PARTS = 10_000;
const UPLOAD_MEMORY = 4 * PART_BYTES;

interface Target {
  Bucket: string;
  Key: string;
}

interface Multipart extends Target {
  UploadId: string | undefined;
}

export class S3Store implements Store {
  readonly #client: S3Client;
  readonly #bucket: string;
  readonly #prefix: string[];
  readonly #stallMs: number;
  readonly #retrier: Retrier;

  constructor(address: Extract<StoreAddress, { kind: 's3' }>, patience: Patience) {
    this.#client = connect(address, patience.stallMs);
    this.#bucket = address.bucket;
    this.#prefix = address.prefix?.split('/').filter(Boolean) ?? [];
    this.#stallMs = patience.stallMs;
    this.#retrier = new Retrier(`the S3 bucket ${address.bucket}`, judge, patience);
  }

  #target(key: string): Target {
    return { Bucket: this.#bucket, Key: [...this.#prefix, checkedKey(key)].join('/') };
  }

  async write(key: string, { chunks, mostBytes }: Upload): Promise<void> {
    const target = this.#target(key);
    const size = Math.max(PART_BYTES, Math.ceil(mostBytes / MOST_PARTS));
    const buffers = Math.max(1, Math.floor(UPLOAD_MEMORY / size));
    const parts: CompletedPart[] = [];
    let begun: Promise<Multipart> | undefined;
    let bytes = 0;
    try {
      await sendBlocks(chunks(), { size: Math.min(size, mostBytes), buffers }, async (Body, index, last) => {
        bytes += Body.length;
        if (last && index === 0) {
          await this.#retrier.run(() => this.#client.send(new PutObjectCommand({ ...target, Body })));
          return;
        }
        const part = { ...(await (begun ??= this.#begin(target))), PartNumber: index + 1, Body };
        const { ETag } = await this.#retrier.run(() => this.#client.send(new UploadPartCommand(part)));
        parts[index] = { ETag, PartNumber: index + 1 };
      });
      if (begun) await this.#complete(await begun, parts, bytes);
    } catch (error) {
      // The store may be down. `removeAll` takes what this leaves.
      const aborted = begun?.then((upload) => this.#abort(upload));
      if (aborted) await within(this.#stallMs / 5, aborted).catch(() => undefined);
      throw error;
    }
  }

  async #begin(target: Target): Promise<Multipart> {
    const { UploadId } = await this.#retrier.run(() => this.#client.send(new CreateMultipartUploadCommand(target)));
    return { ...target, UploadId };
  }

  async #complete(upload: Multipart, Parts: CompletedPart[], bytes: number): Promise<void> {
    const { Bucket, Key, UploadId } = upload;
    await this.#retrier.run(async () => {
      try {
        const input = { Bucket, Key, UploadId, MultipartUpload: { Parts } };
        await this.#client.send(new CompleteMultipartUploadCommand(input));
      } catch (error) {
        // An earlier try may have worked, with its answer lost.
        if (statusOf(error) !== 404) throw error;
        const head = await this.#client.send(new HeadObjectCommand({ Bucket, Key })).catch(() => undefined);
        if (head?.ContentLength !== bytes) throw error;
      }
    });
  }

  async #abort({ Bucket, Key, UploadId }: Multipart): Promise<void> {
    await this.#client.send(new AbortMultipartUploadCommand({ Bucket, Key, UploadId }));
  }

  read(key: string, start = 0, end = Infinity): AsyncIterable<Buffer> {
    return this.#retrier.read((from) => this.#chunks(this.#target(key), from, end), start);
  }

  async *#chunks(target: Target, start: number, end: number): AsyncGenerator<Buffer> {
    if (start >= end) return;
    const Range = end < Infinity ? `bytes=${start}-${end - 1}` : start > 0 ? `bytes=${start}-` : undefined;
    const answer = await this.#client.send(new GetObjectCommand({ ...target, Range })).catch((error) => {
      // The object ends before the range starts.
      if (statusOf(error) !== 416) throw error;
    });
    if (!answer) return;
    const body = answer.Body as Readable;
    try {
      const chunks = body[Symbol.asyncIterator]();
      for (let next; !(next = await within(this.#stallMs, chunks.next())).done;) yield next.value;
    } finally {
      body.destroy();
    }
  }

  async removeAll(folder: string): Promise<void> {
    const Bucket = this.#bucket;
    const Prefix = `${this.#target(folder).Key}/`;
    let ContinuationToken: string | undefined;
    do {
      ContinuationToken = await this.#retrier.run(async () => {
        const page = await this.#client.send(new ListObjectsV2Command({ Bucket, Prefix, ContinuationToken }));
        const Objects = (page.Contents ?? []).map(({ Key }) => ({ Key }));
        if (Objects.length > 0) {
          const [kept] = (await this.#client.send(deleteObjects(Bucket, Objects))).Errors ?? [];
          if (kept) throw new Error(`${kept.Key} was not deleted: ${kept.Code}: ${kept.Message}`);
        }
        return page.NextContinuationToken;
      });
    } while (ContinuationToken);
    await this.#retrier.run(() => this.#abortAll(Prefix));
  }

  /** The parts of a killed pod's upload are in no listing of objects, and are paid for until they are aborted. */
  async #abortAll(Prefix: string): Promise<void> {
    const Bucket = this.#bucket;
    try {
      for (let more = true; more;) {
        const { Uploads = [], IsTruncated } = await this.#client.send(
          new ListMultipartUploadsCommand({ Bucket, Prefix }),
        );
        const ours = Uploads.filter(({ Key }) => Key?.startsWith(Prefix));
        for (const { Key = '', UploadId } of ours) await this.#abort({ Bucket, Key, UploadId });
        more = IsTruncated === true && ours.length > 0;
      }
    } catch (error) {
      // Listing uploads is a permission of its own, and a bucket's lifecycle rule can do the same.
      if (judge(error).kind === 'down') throw error;
    }
  }
}
