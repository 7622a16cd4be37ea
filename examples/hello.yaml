# The design in small: a list fans out, each item's files stay in its pod, and the results come together.
apiVersion: dagjob.dev/v1alpha1
kind: DagJob
metadata: {name: hello}
spec:
  parameters: {day: "2027-01-01"}
  defaults: {image: "busybox:1.35"}
  tasks:
    - name: list
      inputs: {DAY: params.day}
      script: printf '%s\n' "$DAY/a.txt" "$DAY/b.txt" > "$DAGJOB_RESULT"
    - name: download
      forEach: lines(tasks.list.result)
      files: true
      pure: true # It is safe to repeat, so it may share a pod with its narrow child.
      script: echo "words of $DAGJOB_ITEM" > "$DAGJOB_OUT/text"
    - name: count
      script: wc -w < "$DAGJOB_IN/download/text" > "$DAGJOB_RESULT"
    - name: report
      inputs: {COUNTS: tasks.count.results}
      script: echo "$COUNTS" > "$DAGJOB_RESULT"
  edges:
    - {from: list, to: download}
    - {from: download, to: count, type: narrow}
    - {from: count, to: report}
  outputs: {counts: tasks.report.result}
