# Generated from src/api by scripts/generate.ts.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: crondagjobs.dagjob.dev
spec:
  group: dagjob.dev
  scope: Namespaced
  names:
    kind: CronDagJob
    listKind: CronDagJobList
    plural: crondagjobs
    singular: crondagjob
    shortNames:
      - cdj
    categories:
      - dags
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - name: Schedule
          type: string
          jsonPath: .spec.schedule
        - name: Zone
          type: string
          jsonPath: .spec.timeZone
        - name: Suspend
          type: boolean
          jsonPath: .spec.suspend
        - name: Active
          type: integer
          jsonPath: .status.active
        - name: Last
          type: date
          jsonPath: .status.lastRunAt
        - name: Result
          type: string
          jsonPath: .status.lastResult
        - name: Next
          type: string
          jsonPath: .status.nextRunAt
        - name: Message
          type: string
          jsonPath: .status.message
        - name: Age
          type: date
          jsonPath: .metadata.creationTimestamp
      schema:
        openAPIV3Schema:
          type: object
          description: Creates DagJobs on a schedule.
          required:
            - spec
          properties:
            apiVersion:
              type: string
            kind:
              type: string
            metadata:
              type: object
            spec:
              description: Creates DagJobs on a schedule.
              type: object
              required:
                - schedule
                - jobTemplate
              properties:
                schedule:
                  type: string
                  description: A cron expression of five fields, or a name such as `@daily`.
                  maxLength: 256
                timeZone:
                  type: string
                  description: 'An IANA name such as `Europe/Paris`. Default: `UTC`.'
                  maxLength: 64
                concurrencyPolicy:
                  type: string
                  description: 'If a run is going when the next is due: `Allow` (the default) both, `Forbid` waits, `Replace` cancels.'
                  enum:
                    - Allow
                    - Forbid
                    - Replace
                catchUp:
                  type: integer
                  description: 'How many of the latest missed times still run, after downtime or a wait under `Forbid`. Default: 1.'
                  minimum: 0
                  maximum: 100
                suspend:
                  type: boolean
                  description: Create no runs. Times that pass meanwhile are not caught up.
                successfulRunsHistoryLimit:
                  type: integer
                  description: 'How many succeeded runs are kept. Default: 3.'
                  minimum: 0
                failedRunsHistoryLimit:
                  type: integer
                  description: 'How many failed, cancelled and invalid runs are kept. Default: 3.'
                  minimum: 0
                jobTemplate:
                  type: object
                  description: The DagJob to create.
                  required:
                    - spec
                  properties:
                    metadata:
                      type: object
                      description: Metadata for each run.
                      properties:
                        labels:
                          type: object
                          description: For each run.
                          additionalProperties:
                            type: string
                        annotations:
                          type: object
                          description: For each run.
                          additionalProperties:
                            type: string
                    spec:
                      type: object
                      description: Each run's spec.
                      properties:
                        tasks:
                          type: array
                          description: The tasks.
                          maxItems: 10000
                          items:
                            type: object
                            required:
                              - name
                            properties:
                              name:
                                type: string
                                description: Unique in the run.
                                pattern: ^[A-Za-z0-9]([A-Za-z0-9_-]*[A-Za-z0-9])?$
                                maxLength: 63
                              displayName:
                                type: string
                                description: A title, in any script.
                                maxLength: 256
                              preset:
                                type: string
                                description: Take the fields of this entry of `presets`.
                              dependsOn:
                                type: array
                                description: 'Parents: short for edges with no type.'
                                items:
                                  type: string
                              image:
                                type: string
                                description: The container image.
                                minLength: 1
                              command:
                                type: array
                                description: As in a container. Without it or `script`, the image's entrypoint runs.
                                items:
                                  type: string
                              args:
                                type: array
                                description: As in a container. `$(NAME)` gives a variable, an input too.
                                items:
                                  type: string
                              script:
                                type: string
                                description: In place of `command`. Run by `sh -e` unless it starts with `#!`.
                              env:
                                type: array
                                description: As in a container. Merged with defaults by name.
                                items:
                                  type: object
                                  required:
                                    - name
                                  properties:
                                    name:
                                      type: string
                                      description: The variable's name.
                                      minLength: 1
                                    value:
                                      type: string
                                      description: As in a container.
                                    valueFrom:
                                      type: object
                                      description: As in a container.
                                      x-kubernetes-preserve-unknown-fields: true
                              envFrom:
                                type: array
                                description: As in a container.
                                items:
                                  type: object
                                  x-kubernetes-preserve-unknown-fields: true
                              resources:
                                type: object
                                description: As in a container.
                                properties:
                                  requests:
                                    type: object
                                    description: As in a container.
                                    additionalProperties:
                                      x-kubernetes-preserve-unknown-fields: true
                                  limits:
                                    type: object
                                    description: As in a container.
                                    additionalProperties:
                                      x-kubernetes-preserve-unknown-fields: true
                                  claims:
                                    type: array
                                    description: As in a container.
                                    items:
                                      type: object
                                      x-kubernetes-preserve-unknown-fields: true
                              volumeMounts:
                                type: array
                                description: As in a container; the volumes are in `pod.volumes`.
                                items:
                                  type: object
                                  x-kubernetes-preserve-unknown-fields: true
                              securityContext:
                                type: object
                                description: As in a container.
                                x-kubernetes-preserve-unknown-fields: true
                              workingDir:
                                type: string
                                description: As in a container.
                              imagePullPolicy:
                                type: string
                                description: As in a container.
                                enum:
                                  - Always
                                  - IfNotPresent
                                  - Never
                              pod:
                                type: object
                                description: Pod-level settings. Tasks share a pod only if these are equal.
                                properties:
                                  labels:
                                    type: object
                                    description: Labels for the task's Jobs and pods.
                                    additionalProperties:
                                      type: string
                                  annotations:
                                    type: object
                                    description: Annotations for the task's pods.
                                    additionalProperties:
                                      type: string
                                  sidecars:
                                    type: array
                                    description: Containers that start before the task and are stopped after it.
                                    items:
                                      type: object
                                      x-kubernetes-preserve-unknown-fields: true
                                  volumes:
                                    type: array
                                    description: As in a pod.
                                    items:
                                      type: object
                                      x-kubernetes-preserve-unknown-fields: true
                                  serviceAccountName:
                                    type: string
                                    description: As in a pod. Without it the pod gets no API token.
                                  automountServiceAccountToken:
                                    type: boolean
                                    description: As in a pod.
                                  securityContext:
                                    type: object
                                    description: As in a pod.
                                    x-kubernetes-preserve-unknown-fields: true
                                  imagePullSecrets:
                                    type: array
                                    description: As in a pod.
                                    items:
                                      type: object
                                      required:
                                        - name
                                      properties:
                                        name:
                                          type: string
                                          description: A Secret.
                                  nodeName:
                                    type: string
                                    description: As in a pod.
                                  nodeSelector:
                                    type: object
                                    description: As in a pod.
                                    additionalProperties:
                                      type: string
                                  affinity:
                                    type: object
                                    description: As in a pod.
                                    x-kubernetes-preserve-unknown-fields: true
                                  tolerations:
                                    type: array
                                    description: As in a pod.
                                    items:
                                      type: object
                                      x-kubernetes-preserve-unknown-fields: true
                                  topologySpreadConstraints:
                                    type: array
                                    description: As in a pod.
                                    items:
                                      type: object
                                      x-kubernetes-preserve-unknown-fields: true
                                  priorityClassName:
                                    type: string
                                    description: As in a pod.
                                  runtimeClassName:
                                    type: string
                                    description: As in a pod.
                                  schedulerName:
                                    type: string
                                    description: As in a pod.
                                  terminationGracePeriodSeconds:
                                    type: integer
                                    description: As in a pod.
                                    minimum: 0
                                  resourceClaims:
                                    type: array
                                    description: As in a pod.
                                    items:
                                      type: object
                                      x-kubernetes-preserve-unknown-fields: true
                                  hostAliases:
                                    type: array
                                    description: As in a pod.
                                    items:
                                      type: object
                                      x-kubernetes-preserve-unknown-fields: true
                                  hostNetwork:
                                    type: boolean
                                    description: As in a pod.
                                  hostUsers:
                                    type: boolean
                                    description: As in a pod.
                                  dnsPolicy:
                                    type: string
                                    description: As in a pod.
                                  dnsConfig:
                                    type: object
                                    description: As in a pod.
                                    x-kubernetes-preserve-unknown-fields: true
                                  enableServiceLinks:
                                    type: boolean
                                    description: As in a pod, but false by default.
                              config:
                                description: Any JSON, handed over as the file `$DAGJOB_CONFIG`.
                                x-kubernetes-preserve-unknown-fields: true
                              fusion:
                                type: string
                                description: Overrides the run's `fusion`.
                                enum:
                                  - none
                                  - pod
                                  - container
                              pure:
                                type: boolean
                                description: The task has no effect but its result and files, so it may be skipped, repeated, or share a pod with a narrow child.
                              inputs:
                                type: object
                                description: Environment variable to CEL expression. Text arrives unchanged, anything else as JSON.
                                additionalProperties:
                                  type: string
                                  minLength: 1
                                  maxLength: 8192
                              partitions:
                                type: integer
                                description: Run the task this many times, side by side.
                                minimum: 0
                                maximum: 100000
                              forEach:
                                description: 'A list, or an expression that gives one: a partition for each item.'
                                x-kubernetes-preserve-unknown-fields: true
                              parallelism:
                                type: integer
                                description: Most partitions running at once.
                                minimum: 1
                              tolerateFailures:
                                description: 'How many partitions may fail with the task still succeeding: `3` or `10%`.'
                                x-kubernetes-preserve-unknown-fields: true
                              preferNodes:
                                type: string
                                description: An expression giving the name, or names, of the nodes where a partition's data is.
                                minLength: 1
                                maxLength: 8192
                              files:
                                type: boolean
                                description: The task writes files to `$DAGJOB_OUT` for its children.
                              resultLimit:
                                description: 'Largest result, up to `1Mi`. Default: under 4Ki (4095 bytes), or `1Mi` if a `forEach` reads it.'
                                x-kubernetes-preserve-unknown-fields: true
                              when:
                                type: string
                                description: The task, or partition, is skipped unless this is true.
                                minLength: 1
                                maxLength: 8192
                              trigger:
                                type: string
                                description: 'What the parents must have come to. Default: `allSucceeded`.'
                                enum:
                                  - allSucceeded
                                  - allDone
                                  - anySucceeded
                                  - anyFailed
                              retries:
                                type: integer
                                description: 'Further attempts after the task''s own failures. Default: 0.'
                                minimum: 0
                                maximum: 1000
                              backoff:
                                type: object
                                description: The wait between attempts.
                                properties:
                                  initial:
                                    type: string
                                    description: 'The wait before the first retry. Default: `1s`.'
                                    pattern: ^([0-9]+(\.[0-9]+)?(ms|s|m|h|d))+$
                                    maxLength: 32
                                  factor:
                                    type: number
                                    description: 'Each wait is this many times the last. Default: 2.'
                                    minimum: 1
                                  max:
                                    type: string
                                    description: 'The longest wait. Default: `5m`, or `initial` if that is longer.'
                                    pattern: ^([0-9]+(\.[0-9]+)?(ms|s|m|h|d))+$
                                    maxLength: 32
                              fatalExitCodes:
                                type: array
                                description: Exit codes that are never retried.
                                items:
                                  type: integer
                                  minimum: 1
                                  maximum: 255
                              memoryOnRetry:
                                type: number
                                description: A factor for memory requests and limits after each OOM kill.
                                minimum: 1
                                maximum: 16
                              disruptionRetries:
                                type: integer
                                description: 'Further attempts after evictions and lost pods. Default: 4.'
                                minimum: 0
                                maximum: 1000
                              timeout:
                                type: string
                                description: Deadline of each attempt, from the start of its process.
                                pattern: ^([0-9]+(\.[0-9]+)?(ms|s|m|h|d))+$
                                maxLength: 32
                              startTimeout:
                                type: string
                                description: 'How long a pod that cannot start is given. Default: `5m`.'
                                pattern: ^([0-9]+(\.[0-9]+)?(ms|s|m|h|d))+$
                                maxLength: 32
                              concurrency:
                                type: object
                                description: Limits attempts across the namespace's runs, first come first served.
                                required:
                                  - key
                                  - limit
                                properties:
                                  key:
                                    type: string
                                    description: An expression giving the key.
                                    minLength: 1
                                    maxLength: 8192
                                  limit:
                                    type: integer
                                    description: Most attempts that hold the key at once.
                                    minimum: 1
                              cache:
                                type: object
                                description: Reuse an earlier outcome in the namespace with the same key, task, inputs, image digest and input files.
                                required:
                                  - key
                                properties:
                                  key:
                                    type: string
                                    description: An expression giving the key.
                                    minLength: 1
                                    maxLength: 8192
                                  maxAge:
                                    type: string
                                    description: Older entries are not used.
                                    pattern: ^([0-9]+(\.[0-9]+)?(ms|s|m|h|d))+$
                                    maxLength: 32
                              approval:
                                type: object
                                description: Wait for `dagjob approve` or `dagjob reject`.
                                properties:
                                  message:
                                    type: string
                                    description: Shown to whoever decides.
                                    maxLength: 1024
                                  timeout:
                                    type: string
                                    description: The task fails if nobody decides in this time.
                                    pattern: ^([0-9]+(\.[0-9]+)?(ms|s|m|h|d))+$
                                    maxLength: 32
                          x-kubernetes-validations:
                            - rule: size(self) > 100 || !self.exists(t, has(t.script) && has(t.command))
                              message: set script or command, not both
                              messageExpression: 'self.map(t, has(t.script) && has(t.command), ''task '' + t.name + '': set script or command, not both'')[0]'
                        edges:
                          type: array
                          description: The order of the tasks, and how data passes between them.
                          maxItems: 50000
                          items:
                            type: object
                            required:
                              - from
                              - to
                            properties:
                              from:
                                type: string
                                description: The parent.
                              to:
                                type: string
                                description: The child.
                              type:
                                type: string
                                description: '`narrow`: partition by partition. `wide`: all of the parent. `shuffle`: all of it, in buckets.'
                                enum:
                                  - narrow
                                  - wide
                                  - shuffle
                              files:
                                type: boolean
                                description: '`false` passes none of the parent''s files.'
                        finally:
                          type: array
                          description: Tasks that run at the end, also after a failure, timeout or cancel.
                          maxItems: 100
                          items:
                            type: object
                            required:
                              - name
                            properties:
                              name:
                                type: string
                                description: Unique in the run.
                                pattern: ^[A-Za-z0-9]([A-Za-z0-9_-]*[A-Za-z0-9])?$
                                maxLength: 63
                              displayName:
                                type: string
                                description: A title, in any script.
                                maxLength: 256
                              preset:
                                type: string
                                description: Take the fields of this entry of `presets`.
                              dependsOn:
                                type: array
                                description: 'Parents: short for edges with no type.'
                                items:
                                  type: string
                              image:
                                type: string
                                description: The container image.
                                minLength: 1
                              command:
                                type: array
                                description: As in a container. Without it or `script`, the image's entrypoint runs.
                                items:
                                  type: string
                              args:
                                type: array
                                description: As in a container. `$(NAME)` gives a variable, an input too.
                                items:
                                  type: string
                              script:
                                type: string
                                description: In place of `command`. Run by `sh -e` unless it starts with `#!`.
                              env:
                                type: array
                                description: As in a container. Merged with defaults by name.
                                items:
                                  type: object
                                  required:
                                    - name
                                  properties:
                                    name:
                                      type: string
                                      description: The variable's name.
                                      minLength: 1
                                    value:
                                      type: string
                                      description: As in a container.
                                    valueFrom:
                                      type: object
                                      description: As in a container.
                                      x-kubernetes-preserve-unknown-fields: true
                              envFrom:
                                type: array
                                description: As in a container.
                                items:
                                  type: object
                                  x-kubernetes-preserve-unknown-fields: true
                              resources:
                                type: object
                                description: As in a container.
                                properties:
                                  requests:
                                    type: object
                                    description: As in a container.
                                    additionalProperties:
                                      x-kubernetes-preserve-unknown-fields: true
                                  limits:
                                    type: object
                                    description: As in a container.
                                    additionalProperties:
                                      x-kubernetes-preserve-unknown-fields: true
                                  claims:
                                    type: array
                                    description: As in a container.
                                    items:
                                      type: object
                                      x-kubernetes-preserve-unknown-fields: true
                              volumeMounts:
                                type: array
                                description: As in a container; the volumes are in `pod.volumes`.
                                items:
                                  type: object
                                  x-kubernetes-preserve-unknown-fields: true
                              securityContext:
                                type: object
                                description: As in a container.
                                x-kubernetes-preserve-unknown-fields: true
                              workingDir:
                                type: string
                                description: As in a container.
                              imagePullPolicy:
                                type: string
                                description: As in a container.
                                enum:
                                  - Always
                                  - IfNotPresent
                                  - Never
                              pod:
                                type: object
                                description: Pod-level settings. Tasks share a pod only if these are equal.
                                properties:
                                  labels:
                                    type: object
                                    description: Labels for the task's Jobs and pods.
                                    additionalProperties:
                                      type: string
                                  annotations:
                                    type: object
                                    description: Annotations for the task's pods.
                                    additionalProperties:
                                      type: string
                                  sidecars:
                                    type: array
                                    description: Containers that start before the task and are stopped after it.
                                    items:
                                      type: object
                                      x-kubernetes-preserve-unknown-fields: true
                                  volumes:
                                    type: array
                                    description: As in a pod.
                                    items:
                                      type: object
                                      x-kubernetes-preserve-unknown-fields: true
                                  serviceAccountName:
                                    type: string
                                    description: As in a pod. Without it the pod gets no API token.
                                  automountServiceAccountToken:
                                    type: boolean
                                    description: As in a pod.
                                  securityContext:
                                    type: object
                                    description: As in a pod.
                                    x-kubernetes-preserve-unknown-fields: true
                                  imagePullSecrets:
                                    type: array
                                    description: As in a pod.
                                    items:
                                      type: object
                                      required:
                                        - name
                                      properties:
                                        name:
                                          type: string
                                          description: A Secret.
                                  nodeName:
                                    type: string
                                    description: As in a pod.
                                  nodeSelector:
                                    type: object
                                    description: As in a pod.
                                    additionalProperties:
                                      type: string
                                  affinity:
                                    type: object
                                    description: As in a pod.
                                    x-kubernetes-preserve-unknown-fields: true
                                  tolerations:
                                    type: array
                                    description: As in a pod.
                                    items:
                                      type: object
                                      x-kubernetes-preserve-unknown-fields: true
                                  topologySpreadConstraints:
                                    type: array
                                    description: As in a pod.
                                    items:
                                      type: object
                                      x-kubernetes-preserve-unknown-fields: true
                                  priorityClassName:
                                    type: string
                                    description: As in a pod.
                                  runtimeClassName:
                                    type: string
                                    description: As in a pod.
                                  schedulerName:
                                    type: string
                                    description: As in a pod.
                                  terminationGracePeriodSeconds:
                                    type: integer
                                    description: As in a pod.
                                    minimum: 0
                                  resourceClaims:
                                    type: array
                                    description: As in a pod.
                                    items:
                                      type: object
                                      x-kubernetes-preserve-unknown-fields: true
                                  hostAliases:
                                    type: array
                                    description: As in a pod.
                                    items:
                                      type: object
                                      x-kubernetes-preserve-unknown-fields: true
                                  hostNetwork:
                                    type: boolean
                                    description: As in a pod.
                                  hostUsers:
                                    type: boolean
                                    description: As in a pod.
                                  dnsPolicy:
                                    type: string
                                    description: As in a pod.
                                  dnsConfig:
                                    type: object
                                    description: As in a pod.
                                    x-kubernetes-preserve-unknown-fields: true
                                  enableServiceLinks:
                                    type: boolean
                                    description: As in a pod, but false by default.
                              config:
                                description: Any JSON, handed over as the file `$DAGJOB_CONFIG`.
                                x-kubernetes-preserve-unknown-fields: true
                              fusion:
                                type: string
                                description: Overrides the run's `fusion`.
                                enum:
                                  - none
                                  - pod
                                  - container
                              pure:
                                type: boolean
                                description: The task has no effect but its result and files, so it may be skipped, repeated, or share a pod with a narrow child.
                              inputs:
                                type: object
                                description: Environment variable to CEL expression. Text arrives unchanged, anything else as JSON.
                                additionalProperties:
                                  type: string
                                  minLength: 1
                                  maxLength: 8192
                              partitions:
                                type: integer
                                description: Run the task this many times, side by side.
                                minimum: 0
                                maximum: 100000
                              forEach:
                                description: 'A list, or an expression that gives one: a partition for each item.'
                                x-kubernetes-preserve-unknown-fields: true
                              parallelism:
                                type: integer
                                description: Most partitions running at once.
                                minimum: 1
                              tolerateFailures:
                                description: 'How many partitions may fail with the task still succeeding: `3` or `10%`.'
                                x-kubernetes-preserve-unknown-fields: true
                              preferNodes:
                                type: string
                                description: An expression giving the name, or names, of the nodes where a partition's data is.
                                minLength: 1
                                maxLength: 8192
                              files:
                                type: boolean
                                description: The task writes files to `$DAGJOB_OUT` for its children.
                              resultLimit:
                                description: 'Largest result, up to `1Mi`. Default: under 4Ki (4095 bytes), or `1Mi` if a `forEach` reads it.'
                                x-kubernetes-preserve-unknown-fields: true
                              when:
                                type: string
                                description: The task, or partition, is skipped unless this is true.
                                minLength: 1
                                maxLength: 8192
                              trigger:
                                type: string
                                description: 'What the parents must have come to. Default: `allSucceeded`.'
                                enum:
                                  - allSucceeded
                                  - allDone
                                  - anySucceeded
                                  - anyFailed
                              retries:
                                type: integer
                                description: 'Further attempts after the task''s own failures. Default: 0.'
                                minimum: 0
                                maximum: 1000
                              backoff:
                                type: object
                                description: The wait between attempts.
                                properties:
                                  initial:
                                    type: string
                                    description: 'The wait before the first retry. Default: `1s`.'
                                    pattern: ^([0-9]+(\.[0-9]+)?(ms|s|m|h|d))+$
                                    maxLength: 32
                                  factor:
                                    type: number
                                    description: 'Each wait is this many times the last. Default: 2.'
                                    minimum: 1
                                  max:
                                    type: string
                                    description: 'The longest wait. Default: `5m`, or `initial` if that is longer.'
                                    pattern: ^([0-9]+(\.[0-9]+)?(ms|s|m|h|d))+$
                                    maxLength: 32
                              fatalExitCodes:
                                type: array
                                description: Exit codes that are never retried.
                                items:
                                  type: integer
                                  minimum: 1
                                  maximum: 255
                              memoryOnRetry:
                                type: number
                                description: A factor for memory requests and limits after each OOM kill.
                                minimum: 1
                                maximum: 16
                              disruptionRetries:
                                type: integer
                                description: 'Further attempts after evictions and lost pods. Default: 4.'
                                minimum: 0
                                maximum: 1000
                              timeout:
                                type: string
                                description: Deadline of each attempt, from the start of its process.
                                pattern: ^([0-9]+(\.[0-9]+)?(ms|s|m|h|d))+$
                                maxLength: 32
                              startTimeout:
                                type: string
                                description: 'How long a pod that cannot start is given. Default: `5m`.'
                                pattern: ^([0-9]+(\.[0-9]+)?(ms|s|m|h|d))+$
                                maxLength: 32
                              concurrency:
                                type: object
                                description: Limits attempts across the namespace's runs, first come first served.
                                required:
                                  - key
                                  - limit
                                properties:
                                  key:
                                    type: string
                                    description: An expression giving the key.
                                    minLength: 1
                                    maxLength: 8192
                                  limit:
                                    type: integer
                                    description: Most attempts that hold the key at once.
                                    minimum: 1
                              cache:
                                type: object
                                description: Reuse an earlier outcome in the namespace with the same key, task, inputs, image digest and input files.
                                required:
                                  - key
                                properties:
                                  key:
                                    type: string
                                    description: An expression giving the key.
                                    minLength: 1
                                    maxLength: 8192
                                  maxAge:
                                    type: string
                                    description: Older entries are not used.
                                    pattern: ^([0-9]+(\.[0-9]+)?(ms|s|m|h|d))+$
                                    maxLength: 32
                              approval:
                                type: object
                                description: Wait for `dagjob approve` or `dagjob reject`.
                                properties:
                                  message:
                                    type: string
                                    description: Shown to whoever decides.
                                    maxLength: 1024
                                  timeout:
                                    type: string
                                    description: The task fails if nobody decides in this time.
                                    pattern: ^([0-9]+(\.[0-9]+)?(ms|s|m|h|d))+$
                                    maxLength: 32
                          x-kubernetes-validations:
                            - rule: size(self) > 100 || !self.exists(t, has(t.script) && has(t.command))
                              message: set script or command, not both
                              messageExpression: 'self.map(t, has(t.script) && has(t.command), ''task '' + t.name + '': set script or command, not both'')[0]'
                        targets:
                          type: array
                          description: 'Run only these tasks and their ancestors. Default: every sink.'
                          items:
                            type: string
                        outputs:
                          type: object
                          description: Expressions whose values appear, as text, in `status.outputs`.
                          additionalProperties:
                            type: string
                            minLength: 1
                            maxLength: 8192
                        defaults:
                          type: object
                          description: Fields for all tasks. Maps merge, and the task wins.
                          properties:
                            image:
                              type: string
                              description: The container image.
                              minLength: 1
                            command:
                              type: array
                              description: As in a container. Without it or `script`, the image's entrypoint runs.
                              items:
                                type: string
                            args:
                              type: array
                              description: As in a container. `$(NAME)` gives a variable, an input too.
                              items:
                                type: string
                            script:
                              type: string
                              description: In place of `command`. Run by `sh -e` unless it starts with `#!`.
                            env:
                              type: array
                              description: As in a container. Merged with defaults by name.
                              items:
                                type: object
                                required:
                                  - name
                                properties:
                                  name:
                                    type: string
                                    description: The variable's name.
                                    minLength: 1
                                  value:
                                    type: string
                                    description: As in a container.
                                  valueFrom:
                                    type: object
                                    description: As in a container.
                                    x-kubernetes-preserve-unknown-fields: true
                            envFrom:
                              type: array
                              description: As in a container.
                              items:
                                type: object
                                x-kubernetes-preserve-unknown-fields: true
                            resources:
                              type: object
                              description: As in a container.
                              properties:
                                requests:
                                  type: object
                                  description: As in a container.
                                  additionalProperties:
                                    x-kubernetes-preserve-unknown-fields: true
                                limits:
                                  type: object
                                  description: As in a container.
                                  additionalProperties:
                                    x-kubernetes-preserve-unknown-fields: true
                                claims:
                                  type: array
                                  description: As in a container.
                                  items:
                                    type: object
                                    x-kubernetes-preserve-unknown-fields: true
                            volumeMounts:
                              type: array
                              description: As in a container; the volumes are in `pod.volumes`.
                              items:
                                type: object
                                x-kubernetes-preserve-unknown-fields: true
                            securityContext:
                              type: object
                              description: As in a container.
                              x-kubernetes-preserve-unknown-fields: true
                            workingDir:
                              type: string
                              description: As in a container.
                            imagePullPolicy:
                              type: string
                              description: As in a container.
                              enum:
                                - Always
                                - IfNotPresent
                                - Never
                            pod:
                              type: object
                              description: Pod-level settings. Tasks share a pod only if these are equal.
                              properties:
                                labels:
                                  type: object
                                  description: Labels for the task's Jobs and pods.
                                  additionalProperties:
                                    type: string
                                annotations:
                                  type: object
                                  description: Annotations for the task's pods.
                                  additionalProperties:
                                    type: string
                                sidecars:
                                  type: array
                                  description: Containers that start before the task and are stopped after it.
                                  items:
                                    type: object
                                    x-kubernetes-preserve-unknown-fields: true
                                volumes:
                                  type: array
                                  description: As in a pod.
                                  items:
                                    type: object
                                    x-kubernetes-preserve-unknown-fields: true
                                serviceAccountName:
                                  type: string
                                  description: As in a pod. Without it the pod gets no API token.
                                automountServiceAccountToken:
                                  type: boolean
                                  description: As in a pod.
                                securityContext:
                                  type: object
                                  description: As in a pod.
                                  x-kubernetes-preserve-unknown-fields: true
                                imagePullSecrets:
                                  type: array
                                  description: As in a pod.
                                  items:
                                    type: object
                                    required:
                                      - name
                                    properties:
                                      name:
                                        type: string
                                        description: A Secret.
                                nodeName:
                                  type: string
                                  description: As in a pod.
                                nodeSelector:
                                  type: object
                                  description: As in a pod.
                                  additionalProperties:
                                    type: string
                                affinity:
                                  type: object
                                  description: As in a pod.
                                  x-kubernetes-preserve-unknown-fields: true
                                tolerations:
                                  type: array
                                  description: As in a pod.
                                  items:
                                    type: object
                                    x-kubernetes-preserve-unknown-fields: true
                                topologySpreadConstraints:
                                  type: array
                                  description: As in a pod.
                                  items:
                                    type: object
                                    x-kubernetes-preserve-unknown-fields: true
                                priorityClassName:
                                  type: string
                                  description: As in a pod.
                                runtimeClassName:
                                  type: string
                                  description: As in a pod.
                                schedulerName:
                                  type: string
                                  description: As in a pod.
                                terminationGracePeriodSeconds:
                                  type: integer
                                  description: As in a pod.
                                  minimum: 0
                                resourceClaims:
                                  type: array
                                  description: As in a pod.
                                  items:
                                    type: object
                                    x-kubernetes-preserve-unknown-fields: true
                                hostAliases:
                                  type: array
                                  description: As in a pod.
                                  items:
                                    type: object
                                    x-kubernetes-preserve-unknown-fields: true
                                hostNetwork:
                                  type: boolean
                                  description: As in a pod.
                                hostUsers:
                                  type: boolean
                                  description: As in a pod.
                                dnsPolicy:
                                  type: string
                                  description: As in a pod.
                                dnsConfig:
                                  type: object
                                  description: As in a pod.
                                  x-kubernetes-preserve-unknown-fields: true
                                enableServiceLinks:
                                  type: boolean
                                  description: As in a pod, but false by default.
                            config:
                              description: Any JSON, handed over as the file `$DAGJOB_CONFIG`.
                              x-kubernetes-preserve-unknown-fields: true
                            fusion:
                              type: string
                              description: Overrides the run's `fusion`.
                              enum:
                                - none
                                - pod
                                - container
                            pure:
                              type: boolean
                              description: The task has no effect but its result and files, so it may be skipped, repeated, or share a pod with a narrow child.
                            inputs:
                              type: object
                              description: Environment variable to CEL expression. Text arrives unchanged, anything else as JSON.
                              additionalProperties:
                                type: string
                                minLength: 1
                                maxLength: 8192
                            partitions:
                              type: integer
                              description: Run the task this many times, side by side.
                              minimum: 0
                              maximum: 100000
                            forEach:
                              description: 'A list, or an expression that gives one: a partition for each item.'
                              x-kubernetes-preserve-unknown-fields: true
                            parallelism:
                              type: integer
                              description: Most partitions running at once.
                              minimum: 1
                            tolerateFailures:
                              description: 'How many partitions may fail with the task still succeeding: `3` or `10%`.'
                              x-kubernetes-preserve-unknown-fields: true
                            preferNodes:
                              type: string
                              description: An expression giving the name, or names, of the nodes where a partition's data is.
                              minLength: 1
                              maxLength: 8192
                            files:
                              type: boolean
                              description: The task writes files to `$DAGJOB_OUT` for its children.
                            resultLimit:
                              description: 'Largest result, up to `1Mi`. Default: under 4Ki (4095 bytes), or `1Mi` if a `forEach` reads it.'
                              x-kubernetes-preserve-unknown-fields: true
                            when:
                              type: string
                              description: The task, or partition, is skipped unless this is true.
                              minLength: 1
                              maxLength: 8192
                            trigger:
                              type: string
                              description: 'What the parents must have come to. Default: `allSucceeded`.'
                              enum:
                                - allSucceeded
                                - allDone
                                - anySucceeded
                                - anyFailed
                            retries:
                              type: integer
                              description: 'Further attempts after the task''s own failures. Default: 0.'
                              minimum: 0
                              maximum: 1000
                            backoff:
                              type: object
                              description: The wait between attempts.
                              properties:
                                initial:
                                  type: string
                                  description: 'The wait before the first retry. Default: `1s`.'
                                  pattern: ^([0-9]+(\.[0-9]+)?(ms|s|m|h|d))+$
                                  maxLength: 32
                                factor:
                                  type: number
                                  description: 'Each wait is this many times the last. Default: 2.'
                                  minimum: 1
                                max:
                                  type: string
                                  description: 'The longest wait. Default: `5m`, or `initial` if that is longer.'
                                  pattern: ^([0-9]+(\.[0-9]+)?(ms|s|m|h|d))+$
                                  maxLength: 32
                            fatalExitCodes:
                              type: array
                              description: Exit codes that are never retried.
                              items:
                                type: integer
                                minimum: 1
                                maximum: 255
                            memoryOnRetry:
                              type: number
                              description: A factor for memory requests and limits after each OOM kill.
                              minimum: 1
                              maximum: 16
                            disruptionRetries:
                              type: integer
                              description: 'Further attempts after evictions and lost pods. Default: 4.'
                              minimum: 0
                              maximum: 1000
                            timeout:
                              type: string
                              description: Deadline of each attempt, from the start of its process.
                              pattern: ^([0-9]+(\.[0-9]+)?(ms|s|m|h|d))+$
                              maxLength: 32
                            startTimeout:
                              type: string
                              description: 'How long a pod that cannot start is given. Default: `5m`.'
                              pattern: ^([0-9]+(\.[0-9]+)?(ms|s|m|h|d))+$
                              maxLength: 32
                            concurrency:
                              type: object
                              description: Limits attempts across the namespace's runs, first come first served.
                              required:
                                - key
                                - limit
                              properties:
                                key:
                                  type: string
                                  description: An expression giving the key.
                                  minLength: 1
                                  maxLength: 8192
                                limit:
                                  type: integer
                                  description: Most attempts that hold the key at once.
                                  minimum: 1
                            cache:
                              type: object
                              description: Reuse an earlier outcome in the namespace with the same key, task, inputs, image digest and input files.
                              required:
                                - key
                              properties:
                                key:
                                  type: string
                                  description: An expression giving the key.
                                  minLength: 1
                                  maxLength: 8192
                                maxAge:
                                  type: string
                                  description: Older entries are not used.
                                  pattern: ^([0-9]+(\.[0-9]+)?(ms|s|m|h|d))+$
                                  maxLength: 32
                            approval:
                              type: object
                              description: Wait for `dagjob approve` or `dagjob reject`.
                              properties:
                                message:
                                  type: string
                                  description: Shown to whoever decides.
                                  maxLength: 1024
                                timeout:
                                  type: string
                                  description: The task fails if nobody decides in this time.
                                  pattern: ^([0-9]+(\.[0-9]+)?(ms|s|m|h|d))+$
                                  maxLength: 32
                          x-kubernetes-validations:
                            - rule: '!(has(self.script) && has(self.command))'
                              message: set script or command, not both
                        presets:
                          type: object
                          description: Named sets of fields that a task takes with `preset`.
                          additionalProperties:
                            type: object
                            properties:
                              image:
                                type: string
                                description: The container image.
                                minLength: 1
                              command:
                                type: array
                                description: As in a container. Without it or `script`, the image's entrypoint runs.
                                items:
                                  type: string
                              args:
                                type: array
                                description: As in a container. `$(NAME)` gives a variable, an input too.
                                items:
                                  type: string
                              script:
                                type: string
                                description: In place of `command`. Run by `sh -e` unless it starts with `#!`.
                              env:
                                type: array
                                description: As in a container. Merged with defaults by name.
                                items:
                                  type: object
                                  required:
                                    - name
                                  properties:
                                    name:
                                      type: string
                                      description: The variable's name.
                                      minLength: 1
                                    value:
                                      type: string
                                      description: As in a container.
                                    valueFrom:
                                      type: object
                                      description: As in a container.
                                      x-kubernetes-preserve-unknown-fields: true
                              envFrom:
                                type: array
                                description: As in a container.
                                items:
                                  type: object
                                  x-kubernetes-preserve-unknown-fields: true
                              resources:
                                type: object
                                description: As in a container.
                                properties:
                                  requests:
                                    type: object
                                    description: As in a container.
                                    additionalProperties:
                                      x-kubernetes-preserve-unknown-fields: true
                                  limits:
                                    type: object
                                    description: As in a container.
                                    additionalProperties:
                                      x-kubernetes-preserve-unknown-fields: true
                                  claims:
                                    type: array
                                    description: As in a container.
                                    items:
                                      type: object
                                      x-kubernetes-preserve-unknown-fields: true
                              volumeMounts:
                                type: array
                                description: As in a container; the volumes are in `pod.volumes`.
                                items:
                                  type: object
                                  x-kubernetes-preserve-unknown-fields: true
                              securityContext:
                                type: object
                                description: As in a container.
                                x-kubernetes-preserve-unknown-fields: true
                              workingDir:
                                type: string
                                description: As in a container.
                              imagePullPolicy:
                                type: string
                                description: As in a container.
                                enum:
                                  - Always
                                  - IfNotPresent
                                  - Never
                              pod:
                                type: object
                                description: Pod-level settings. Tasks share a pod only if these are equal.
                                properties:
                                  labels:
                                    type: object
                                    description: Labels for the task's Jobs and pods.
                                    additionalProperties:
                                      type: string
                                  annotations:
                                    type: object
                                    description: Annotations for the task's pods.
                                    additionalProperties:
                                      type: string
                                  sidecars:
                                    type: array
                                    description: Containers that start before the task and are stopped after it.
                                    items:
                                      type: object
                                      x-kubernetes-preserve-unknown-fields: true
                                  volumes:
                                    type: array
                                    description: As in a pod.
                                    items:
                                      type: object
                                      x-kubernetes-preserve-unknown-fields: true
                                  serviceAccountName:
                                    type: string
                                    description: As in a pod. Without it the pod gets no API token.
                                  automountServiceAccountToken:
                                    type: boolean
                                    description: As in a pod.
                                  securityContext:
                                    type: object
                                    description: As in a pod.
                                    x-kubernetes-preserve-unknown-fields: true
                                  imagePullSecrets:
                                    type: array
                                    description: As in a pod.
                                    items:
                                      type: object
                                      required:
                                        - name
                                      properties:
                                        name:
                                          type: string
                                          description: A Secret.
                                  nodeName:
                                    type: string
                                    description: As in a pod.
                                  nodeSelector:
                                    type: object
                                    description: As in a pod.
                                    additionalProperties:
                                      type: string
                                  affinity:
                                    type: object
                                    description: As in a pod.
                                    x-kubernetes-preserve-unknown-fields: true
                                  tolerations:
                                    type: array
                                    description: As in a pod.
                                    items:
                                      type: object
                                      x-kubernetes-preserve-unknown-fields: true
                                  topologySpreadConstraints:
                                    type: array
                                    description: As in a pod.
                                    items:
                                      type: object
                                      x-kubernetes-preserve-unknown-fields: true
                                  priorityClassName:
                                    type: string
                                    description: As in a pod.
                                  runtimeClassName:
                                    type: string
                                    description: As in a pod.
                                  schedulerName:
                                    type: string
                                    description: As in a pod.
                                  terminationGracePeriodSeconds:
                                    type: integer
                                    description: As in a pod.
                                    minimum: 0
                                  resourceClaims:
                                    type: array
                                    description: As in a pod.
                                    items:
                                      type: object
                                      x-kubernetes-preserve-unknown-fields: true
                                  hostAliases:
                                    type: array
                                    description: As in a pod.
                                    items:
                                      type: object
                                      x-kubernetes-preserve-unknown-fields: true
                                  hostNetwork:
                                    type: boolean
                                    description: As in a pod.
                                  hostUsers:
                                    type: boolean
                                    description: As in a pod.
                                  dnsPolicy:
                                    type: string
                                    description: As in a pod.
                                  dnsConfig:
                                    type: object
                                    description: As in a pod.
                                    x-kubernetes-preserve-unknown-fields: true
                                  enableServiceLinks:
                                    type: boolean
                                    description: As in a pod, but false by default.
                              config:
                                description: Any JSON, handed over as the file `$DAGJOB_CONFIG`.
                                x-kubernetes-preserve-unknown-fields: true
                              fusion:
                                type: string
                                description: Overrides the run's `fusion`.
                                enum:
                                  - none
                                  - pod
                                  - container
                              pure:
                                type: boolean
                                description: The task has no effect but its result and files, so it may be skipped, repeated, or share a pod with a narrow child.
                              inputs:
                                type: object
                                description: Environment variable to CEL expression. Text arrives unchanged, anything else as JSON.
                                additionalProperties:
                                  type: string
                                  minLength: 1
                                  maxLength: 8192
                              partitions:
                                type: integer
                                description: Run the task this many times, side by side.
                                minimum: 0
                                maximum: 100000
                              forEach:
                                description: 'A list, or an expression that gives one: a partition for each item.'
                                x-kubernetes-preserve-unknown-fields: true
                              parallelism:
                                type: integer
                                description: Most partitions running at once.
                                minimum: 1
                              tolerateFailures:
                                description: 'How many partitions may fail with the task still succeeding: `3` or `10%`.'
                                x-kubernetes-preserve-unknown-fields: true
                              preferNodes:
                                type: string
                                description: An expression giving the name, or names, of the nodes where a partition's data is.
                                minLength: 1
                                maxLength: 8192
                              files:
                                type: boolean
                                description: The task writes files to `$DAGJOB_OUT` for its children.
                              resultLimit:
                                description: 'Largest result, up to `1Mi`. Default: under 4Ki (4095 bytes), or `1Mi` if a `forEach` reads it.'
                                x-kubernetes-preserve-unknown-fields: true
                              when:
                                type: string
                                description: The task, or partition, is skipped unless this is true.
                                minLength: 1
                                maxLength: 8192
                              trigger:
                                type: string
                                description: 'What the parents must have come to. Default: `allSucceeded`.'
                                enum:
                                  - allSucceeded
                                  - allDone
                                  - anySucceeded
                                  - anyFailed
                              retries:
                                type: integer
                                description: 'Further attempts after the task''s own failures. Default: 0.'
                                minimum: 0
                                maximum: 1000
                              backoff:
                                type: object
                                description: The wait between attempts.
                                properties:
                                  initial:
                                    type: string
                                    description: 'The wait before the first retry. Default: `1s`.'
                                    pattern: ^([0-9]+(\.[0-9]+)?(ms|s|m|h|d))+$
                                    maxLength: 32
                                  factor:
                                    type: number
                                    description: 'Each wait is this many times the last. Default: 2.'
                                    minimum: 1
                                  max:
                                    type: string
                                    description: 'The longest wait. Default: `5m`, or `initial` if that is longer.'
                                    pattern: ^([0-9]+(\.[0-9]+)?(ms|s|m|h|d))+$
                                    maxLength: 32
                              fatalExitCodes:
                                type: array
                                description: Exit codes that are never retried.
                                items:
                                  type: integer
                                  minimum: 1
                                  maximum: 255
                              memoryOnRetry:
                                type: number
                                description: A factor for memory requests and limits after each OOM kill.
                                minimum: 1
                                maximum: 16
                              disruptionRetries:
                                type: integer
                                description: 'Further attempts after evictions and lost pods. Default: 4.'
                                minimum: 0
                                maximum: 1000
                              timeout:
                                type: string
                                description: Deadline of each attempt, from the start of its process.
                                pattern: ^([0-9]+(\.[0-9]+)?(ms|s|m|h|d))+$
                                maxLength: 32
                              startTimeout:
                                type: string
                                description: 'How long a pod that cannot start is given. Default: `5m`.'
                                pattern: ^([0-9]+(\.[0-9]+)?(ms|s|m|h|d))+$
                                maxLength: 32
                              concurrency:
                                type: object
                                description: Limits attempts across the namespace's runs, first come first served.
                                required:
                                  - key
                                  - limit
                                properties:
                                  key:
                                    type: string
                                    description: An expression giving the key.
                                    minLength: 1
                                    maxLength: 8192
                                  limit:
                                    type: integer
                                    description: Most attempts that hold the key at once.
                                    minimum: 1
                              cache:
                                type: object
                                description: Reuse an earlier outcome in the namespace with the same key, task, inputs, image digest and input files.
                                required:
                                  - key
                                properties:
                                  key:
                                    type: string
                                    description: An expression giving the key.
                                    minLength: 1
                                    maxLength: 8192
                                  maxAge:
                                    type: string
                                    description: Older entries are not used.
                                    pattern: ^([0-9]+(\.[0-9]+)?(ms|s|m|h|d))+$
                                    maxLength: 32
                              approval:
                                type: object
                                description: Wait for `dagjob approve` or `dagjob reject`.
                                properties:
                                  message:
                                    type: string
                                    description: Shown to whoever decides.
                                    maxLength: 1024
                                  timeout:
                                    type: string
                                    description: The task fails if nobody decides in this time.
                                    pattern: ^([0-9]+(\.[0-9]+)?(ms|s|m|h|d))+$
                                    maxLength: 32
                            x-kubernetes-validations:
                              - rule: '!(has(self.script) && has(self.command))'
                                message: set script or command, not both
                        fusion:
                          type: string
                          description: 'Which tasks share a pod: none, `pure` tasks with their narrow children (`pod`, the default), or all that can (`container`).'
                          enum:
                            - none
                            - pod
                            - container
                        parallelism:
                          type: integer
                          description: Most tasks and partitions running at once.
                          minimum: 1
                        timeout:
                          type: string
                          description: Deadline of the run, not counting time suspended, queued for its key, or in `finally`.
                          pattern: ^([0-9]+(\.[0-9]+)?(ms|s|m|h|d))+$
                          maxLength: 32
                        finallyTimeout:
                          type: string
                          description: 'Deadline of the `finally` tasks together. Default: `1h`.'
                          pattern: ^([0-9]+(\.[0-9]+)?(ms|s|m|h|d))+$
                          maxLength: 32
                        onFailure:
                          type: string
                          description: '`continue` (the default) lets branches that don''t need a failed task finish.'
                          enum:
                            - continue
                            - stop
                        storage:
                          type: object
                          description: 'Where files are kept. Default: the operator''s setting, else a 10Gi claim for the run.'
                          properties:
                            volume:
                              type: object
                              description: Keep files on a PersistentVolumeClaim.
                              properties:
                                claimName:
                                  type: string
                                  description: An existing PersistentVolumeClaim in the run's namespace.
                                  minLength: 1
                                template:
                                  type: object
                                  description: A claim that is made for the run and deleted with it.
                                  properties:
                                    size:
                                      description: 'Default: `10Gi`.'
                                      x-kubernetes-preserve-unknown-fields: true
                                    storageClassName:
                                      type: string
                                      description: 'Default: the cluster''s default StorageClass.'
                                    accessMode:
                                      type: string
                                      description: 'Default: `ReadWriteOnce`.'
                                      enum:
                                        - ReadWriteOnce
                                        - ReadWriteMany
                              x-kubernetes-validations:
                                - rule: '!(has(self.claimName) && has(self.template))'
                                  message: set claimName or template, not both
                            s3:
                              type: object
                              description: Keep files in an S3 bucket.
                              required:
                                - bucket
                              properties:
                                bucket:
                                  type: string
                                  description: An existing bucket.
                                  minLength: 1
                                prefix:
                                  type: string
                                  description: Put before every key.
                                endpoint:
                                  type: string
                                  description: The URL of a server other than AWS.
                                region:
                                  type: string
                                  description: 'Default: `us-east-1`.'
                                secretName:
                                  type: string
                                  description: A Secret with `AWS_ACCESS_KEY_ID` and `AWS_SECRET_ACCESS_KEY`. Without it, the pod's own identity is used.
                          x-kubernetes-validations:
                            - rule: '!(has(self.volume) && has(self.s3))'
                              message: set volume or s3, not both
                        concurrency:
                          type: object
                          description: Limits runs in the namespace, first come first served.
                          required:
                            - key
                            - limit
                          properties:
                            key:
                              type: string
                              description: Plain text.
                              minLength: 1
                              maxLength: 253
                            limit:
                              type: integer
                              description: Most runs that hold the key at once.
                              minimum: 1
                        ttl:
                          type: string
                          description: When a finished run's pods and files are deleted. The DagJob stays.
                          pattern: ^([0-9]+(\.[0-9]+)?(ms|s|m|h|d))+$
                          maxLength: 32
                        parameters:
                          type: object
                          description: JSON values that expressions see as `params`.
                          x-kubernetes-preserve-unknown-fields: true
                        templateRef:
                          type: object
                          description: Run a template, in place of `tasks`. Other fields set here override its own.
                          required:
                            - name
                          properties:
                            name:
                              type: string
                              description: A DagTemplate in the run's namespace.
                              minLength: 1
                        suspend:
                          type: boolean
                          description: Start no more attempts, and stop the run's clock.
                        cancel:
                          type: boolean
                          description: Stop the run.
                        runId:
                          type: string
                          description: Change it to run everything again.
                          maxLength: 253
                        onEdit:
                          type: string
                          description: '`ignore` leaves a finished run alone unless `runId` changes.'
                          enum:
                            - rerun
                            - ignore
                      x-kubernetes-validations:
                        - rule: has(self.tasks) != has(self.templateRef)
                          message: set tasks or templateRef, and not both
            status:
              description: Written by the operator.
              type: object
              properties:
                observedGeneration:
                  type: integer
                  description: The generation that this status speaks of.
                message:
                  type: string
                  description: What the schedule is waiting for, or what is wrong.
                errors:
                  type: array
                  description: What is wrong with the spec.
                  items:
                    type: object
                    required:
                      - field
                      - message
                    properties:
                      field:
                        type: string
                        description: A path such as `spec.tasks[2].image`.
                      message:
                        type: string
                        description: What is wrong with it.
                nextRunAt:
                  type: string
                  description: The next time to get a run. It is in the past while that run is held back.
                  format: date-time
                lastRun:
                  type: string
                  description: The run of `lastRunAt`.
                lastRunAt:
                  type: string
                  description: The latest time that got a run, backfills aside.
                  format: date-time
                lastMissedAt:
                  type: string
                  description: The latest time that got no run because of `catchUp` or `concurrencyPolicy`.
                  format: date-time
                lastResult:
                  type: string
                  description: How the run that finished last ended.
                  enum:
                    - Pending
                    - Running
                    - Suspended
                    - Succeeded
                    - Failed
                    - Cancelled
                    - Invalid
                lastFinishedAt:
                  type: string
                  description: When that was.
                  format: date-time
                lastSuccessAt:
                  type: string
                  description: When a run last succeeded.
                  format: date-time
                active:
                  type: integer
                  description: How many runs are going.
                replacingFor:
                  type: string
                  description: 'Under `Replace`: the time whose run waits for cancelled runs to end.'
                  format: date-time
                covered:
                  type: array
                  description: The periods, as `FROM/TO`, whose times have had their runs.
                  items:
                    type: string
                backfill:
                  type: object
                  description: The backfill that was last asked for.
                  required:
                    - request
                    - phase
                    - message
                    - running
                    - succeeded
                    - failed
                    - failedRuns
                  properties:
                    request:
                      type: string
                      description: A digest of the annotation that asked for it.
                    phase:
                      type: string
                      description: Where it stands.
                      enum:
                        - Running
                        - Finished
                        - Invalid
                    message:
                      type: string
                      description: Its progress, or what is wrong with the request.
                    next:
                      type: string
                      description: The oldest time that has yet to get its run.
                      format: date-time
                    to:
                      type: string
                      description: The end of the range, or the moment it was asked for if that is earlier.
                      format: date-time
                    running:
                      type: array
                      description: Its runs that are going.
                      items:
                        type: string
                    succeeded:
                      type: integer
                      description: How many of its runs succeeded.
                    failed:
                      type: integer
                      description: How many of its runs ended otherwise, or were deleted first.
                    failedRuns:
                      type: array
                      description: The first 50 of those.
                      items:
                        type: string
                  x-kubernetes-map-type: atomic
                conditions:
                  type: array
                  description: '`Ready`, `Reconciling` and `Stalled`.'
                  items:
                    type: object
                    required:
                      - type
                      - status
                      - reason
                      - message
                      - observedGeneration
                      - lastTransitionTime
                    properties:
                      type:
                        type: string
                        description: '`Ready`, `Reconciling`, `Stalled` or `Finished`.'
                      status:
                        type: string
                        description: Whether it holds.
                        enum:
                          - 'True'
                          - 'False'
                          - Unknown
                      reason:
                        type: string
                        description: Why, in a word.
                      message:
                        type: string
                        description: Why, in a sentence.
                      observedGeneration:
                        type: integer
                        description: The generation that it speaks of.
                      lastTransitionTime:
                        type: string
                        description: When `status` last changed.
                        format: date-time
              x-kubernetes-map-type: atomic
              default:
                observedGeneration: -1
