# Generated from src/api by scripts/generate.ts.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: dagjobs.dagjob.dev
spec:
  group: dagjob.dev
  scope: Namespaced
  names:
    kind: DagJob
    listKind: DagJobList
    plural: dagjobs
    singular: dagjob
    shortNames:
      - dj
    categories:
      - dags
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - name: Phase
          type: string
          jsonPath: .status.phase
        - name: Progress
          type: string
          jsonPath: .status.progress
        - name: Stages
          type: string
          jsonPath: .status.stageProgress
        - name: Duration
          type: string
          jsonPath: .status.duration
        - name: Message
          type: string
          jsonPath: .status.message
        - name: Age
          type: date
          jsonPath: .metadata.creationTimestamp
      schema:
        openAPIV3Schema:
          type: object
          description: A run of a graph of tasks.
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
              description: A run of a graph of tasks.
              type: object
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
                phase:
                  type: string
                  description: Where the run stands.
                  enum:
                    - Pending
                    - Running
                    - Suspended
                    - Succeeded
                    - Failed
                    - Cancelled
                    - Invalid
                reason:
                  type: string
                  description: Why, in a word.
                message:
                  type: string
                  description: What the run is doing or waiting for, or how it ended.
                progress:
                  type: string
                  description: 'Tasks ended, of all: `7/10`.'
                stageProgress:
                  type: string
                  description: Stages ended, of all.
                startedAt:
                  type: string
                  description: When the run started.
                  format: date-time
                finishedAt:
                  type: string
                  description: When it ended.
                  format: date-time
                duration:
                  type: string
                  description: From its start to its end.
                inFinally:
                  type: boolean
                  description: Only `finally` tasks are left.
                observedGeneration:
                  type: integer
                  description: The generation that this status speaks of.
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
                warnings:
                  type: array
                  description: What makes the run slower than its spec asks for.
                  items:
                    type: string
                outputs:
                  type: object
                  description: The values of `spec.outputs`.
                  additionalProperties:
                    type: string
                  x-kubernetes-map-type: atomic
                stages:
                  type: array
                  description: The stages, parents first.
                  items:
                    type: object
                    required:
                      - name
                      - phase
                      - tasks
                    properties:
                      name:
                        type: string
                        description: The stage's name.
                      phase:
                        type: string
                        description: Where its tasks stand.
                        enum:
                          - Pending
                          - Running
                          - Succeeded
                          - Failed
                          - Skipped
                          - Cancelled
                      tasks:
                        type: array
                        description: Its tasks, in order.
                        items:
                          type: string
                tasks:
                  type: object
                  description: Each task, by name.
                  additionalProperties:
                    type: object
                    required:
                      - phase
                    properties:
                      phase:
                        type: string
                        description: Where the task stands.
                        enum:
                          - Pending
                          - Running
                          - Succeeded
                          - Failed
                          - Skipped
                          - Cancelled
                      reason:
                        type: string
                        description: Why, in a word.
                      message:
                        type: string
                        description: Why, in a sentence. After a failure, the log's last lines too.
                      attempts:
                        type: integer
                        description: Attempts started; for partitions, the most of any.
                      exitCode:
                        type: integer
                        description: Of the last attempt.
                      result:
                        type: string
                        description: What the task wrote to `$DAGJOB_RESULT`, less one final newline.
                      resultCut:
                        type: boolean
                        description: The result is not shown whole here.
                      rerun:
                        type: string
                        description: Why the task ran again.
                      pod:
                        type: string
                        description: The last attempt's pod.
                      readyAt:
                        type: string
                        description: When its parents had ended.
                        format: date-time
                      startedAt:
                        type: string
                        description: When its first attempt started.
                        format: date-time
                      finishedAt:
                        type: string
                        description: When it ended.
                        format: date-time
                      approvalToken:
                        type: string
                        description: 'While it waits for approval: what a decision must name.'
                      partitions:
                        type: object
                        description: For a partitioned task.
                        required:
                          - total
                        properties:
                          total:
                            type: integer
                            description: How many there are.
                          running:
                            type: string
                            description: 'Running partitions, as ranges: `0-97,99`.'
                          succeeded:
                            type: string
                            description: 'Succeeded partitions, as ranges: `0-97,99`.'
                          failed:
                            type: string
                            description: 'Failed partitions, as ranges: `0-97,99`.'
                          skipped:
                            type: string
                            description: 'Skipped partitions, as ranges: `0-97,99`.'
                          cancelled:
                            type: string
                            description: 'Cancelled partitions, as ranges: `0-97,99`.'
                  x-kubernetes-map-type: atomic
                truncated:
                  type: boolean
                  description: Some tasks, stages or outputs do not fit here; `dagjob get -o json` shows all.
                conditions:
                  type: array
                  description: '`Ready` is true only when the observed generation has succeeded.'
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
                revision:
                  type: integer
                  description: Counts the operator's changes, so that a stale write fails.
                ledger:
                  type: object
                  description: The operator's full record of the run.
                  required:
                    - format
                    - records
                    - requests
                  properties:
                    format:
                      type: integer
                      description: The version of this encoding.
                    pages:
                      type: array
                      description: Owned ConfigMaps that hold the older records.
                      items:
                        type: string
                    journal:
                      type: string
                      description: An owned ConfigMap that may hold records newer than status.
                    records:
                      type: string
                      description: The newest records.
                    requests:
                      type: string
                      description: A digest of the annotations that have been acted on.
                    runId:
                      type: string
                      description: The `runId` that the records belong to.
                    stores:
                      type: array
                      description: Where the run's files must be deleted when it is.
                      items:
                        type: string
                    expiresAt:
                      type: string
                      description: When `ttl` passes, until the pods and files are gone.
                      format: date-time
                  x-kubernetes-map-type: atomic
              x-kubernetes-map-type: atomic
              default:
                observedGeneration: -1
                revision: 0
