import { ApiError } from '../kube/errors.ts';
import { oneLine } from './text.ts';

/** Any failure as one line that says what to do. */
export function explain(error: unknown): string {
  if (!(error instanceof Error)) return oneLine(String(error));
  return oneLine(error instanceof ApiError ? explainApi(error) : error.message);
}

function explainApi({ status, message }: ApiError): string {
  if (status === 0) return `cannot reach the cluster (${message}): check that it is up, and --context or --kubeconfig`;
  if (status === 401) return 'the cluster refused your credentials: log in again, or check --context';
  if (status === 403 && / cannot \w+ resource /.test(message)) {
    return `${message}: ask for that right, or try another namespace with -n`;
  }
  // A missing object is named in a Status. A missing kind gets only the server's default page.
  if (status === 404 && /page not found|could not find the requested resource/.test(message)) {
    return 'DagJob is not installed in this cluster: run `dagjob install | kubectl apply --server-side -f -`';
  }
  return message;
}
