# Loads each day's orders at 02:30, Paris time, one day at a time.
#
#   kubectl apply -f examples/nightly-load.yaml
#   dagjob backfill nightly-load --from 2025-03-29 --to 2025-03-31 --wait
#   kubectl get dagjobs -l dagjob.dev/schedule=nightly-load
#
# Paris had no 02:30 on 30 March 2025. That day still gets one run, at 03:00.
apiVersion: dagjob.dev/v1alpha1
kind: CronDagJob
metadata:
  name: nightly-load
spec:
  schedule: "30 2 * * *"
  timeZone: Europe/Paris
  concurrencyPolicy: Forbid
  catchUp: 7 # After an outage, load up to a week of missed days.
  jobTemplate:
    spec:
      defaults:
        image: busybox:1.35
        retries: 2
      tasks:
        - name: extract
          inputs: {DAY: run.date}
          files: true
          pure: true # It only reads, so it shares a pod with `load`, and the run needs no storage.
          script: printf '%s,%s\n' "$DAY" 120 "$DAY" 80 "$DAY" 45 > "$DAGJOB_OUT/orders.csv"
        - name: load
          script: |
            awk -F, '{ day = $1; total += $2 } END { print day ": " NR " orders, total " total }' \
              "$DAGJOB_IN/extract/orders.csv" > "$DAGJOB_RESULT"
      edges:
        - {from: extract, to: load, type: narrow}
      outputs:
        loaded: tasks.load.result
