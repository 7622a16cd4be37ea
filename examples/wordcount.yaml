# Counts words as MapReduce does. Each of three mappers sorts the words of one page into buckets, a shuffle gives each
# of two reducers one bucket from every mapper, and the last task merges their counts.
#
#   dagjob run examples/wordcount.yaml
#   dagjob files wordcount merge
apiVersion: dagjob.dev/v1alpha1
kind: DagJob
metadata: {name: wordcount}
spec:
  parameters:
    pages:
      - |
        The river comes down from the hills in the spring, and the mill turns all day.
        The miller counts the sacks, and the sacks fill the loft.
      - |
        In the summer the river is low, and the wheel turns slowly.
        The miller mends the wheel, and waits for the rain.
      - |
        The rain comes in the autumn. The river rises, the wheel turns,
        and the miller counts the sacks again.
  defaults: {image: "busybox:1.35"}
  tasks:
    - name: split
      forEach: params.pages
      files: true
      pure: true # It is safe to repeat, so it shares a pod with `map`, and its files stay there.
      script: echo "$DAGJOB_ITEM" | tr A-Z a-z | tr -cs a-z '\n' > "$DAGJOB_OUT/words"
    - name: map
      files: true
      # Equal words have equal lengths, so they meet in one bucket.
      script: |
        cd "$DAGJOB_OUT"
        mkdir -p $(seq 0 $((DAGJOB_BUCKETS - 1)))
        awk -v buckets="$DAGJOB_BUCKETS" 'NF { print > (length($0) % buckets "/words") }' "$DAGJOB_IN/split/words"
    - name: reduce
      partitions: 2
      files: true
      script: find "$DAGJOB_IN/map" -type f -exec cat {} + | sort | uniq -c > "$DAGJOB_OUT/counts"
    - name: merge
      files: true
      script: |
        sort -k1,1nr -k2 "$DAGJOB_IN"/reduce/*/counts > "$DAGJOB_OUT/counts"
        awk 'NR <= 5 { printf "%s%s: %d", (NR > 1 ? ", " : ""), $2, $1 }' "$DAGJOB_OUT/counts" | tee "$DAGJOB_RESULT"
  edges:
    - {from: split, to: map, type: narrow}
    - {from: map, to: reduce, type: shuffle}
    - {from: reduce, to: merge, type: wide}
  outputs: {top: tasks.merge.result}
