import { rclone, s3Server } from '../test/e2e/harness/s3.ts';
import { apply, NAMESPACE } from './site.ts';

/** Makes a bucket on the cluster's S3 server and a Secret for it, and gives the `storage` of a run that uses them. */
export async function s3Storage(): Promise<object> {
  const { endpoint, region, accessKeyId, secretAccessKey } = s3Server();
  const stringData = { AWS_ACCESS_KEY_ID: accessKeyId, AWS_SECRET_ACCESS_KEY: secretAccessKey };
  await rclone('mkdir', `s3:${NAMESPACE}`);
  await apply({ apiVersion: 'v1', kind: 'Secret', metadata: { name: 's3', namespace: NAMESPACE }, stringData });
  return { s3: { endpoint, region, bucket: NAMESPACE, secretName: 's3' } };
}
