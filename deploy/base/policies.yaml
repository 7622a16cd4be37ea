# Generated from src/install by scripts/generate.ts. Do not edit.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: dagjob-authors
  labels:
    app.kubernetes.io/name: dagjob
spec:
  failurePolicy: Fail
  matchConstraints:
    matchPolicy: Equivalent
    namespaceSelector: {}
    objectSelector: {}
    resourceRules:
      - apiGroups:
          - dagjob.dev
        apiVersions:
          - '*'
        resources:
          - dagjobs
          - crondagjobs
          - dagtemplates
          - dagjobs/status
        operations:
          - CREATE
          - UPDATE
        scope: '*'
  matchConditions:
    - name: decides-work
      expression: |-
        request.operation == "CREATE" ||
        request.?subResource.orValue("") == "status" ||
        object.metadata.generation != oldObject.metadata.generation ||
        [object.metadata.?annotations.orValue({}), oldObject.metadata.?annotations.orValue({})].exists(side, side.exists(key, key.startsWith("dagjob.dev/") && !(key in ["dagjob.dev/cancel", "dagjob.dev/suspend"]) && object.metadata.?annotations[?key] != oldObject.metadata.?annotations[?key])) ||
        [object.metadata.?labels.orValue({}), oldObject.metadata.?labels.orValue({})].exists(side, side.exists(key, (key.startsWith("dagjob.dev/") || key == "kueue.x-k8s.io/queue-name") && object.metadata.?labels[?key] != oldObject.metadata.?labels[?key]))
  validations:
    - expression: authorizer.group("batch").resource("jobs").namespace(request.namespace).check("create").allowed()
      messageExpression: '"creating, editing or retrying a " + request.kind.kind + " needs the right to create Jobs in " + request.namespace'
      reason: Forbidden
    - expression: |-
        oldObject == null || object.metadata.?labels[?"dagjob.dev/shard"] == oldObject.metadata.?labels[?"dagjob.dev/shard"] ||
        !(dyn(oldObject).?status.?phase.orValue("") in ["Pending", "Running", "Suspended"])
      message: 'the label dagjob.dev/shard cannot change while the run is going: wait for its end, or cancel it'
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: dagjob-authors
  labels:
    app.kubernetes.io/name: dagjob
spec:
  policyName: dagjob-authors
  validationActions:
    - Deny
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: dagjob-agents
  labels:
    app.kubernetes.io/name: dagjob
spec:
  failurePolicy: Fail
  matchConstraints:
    matchPolicy: Equivalent
    namespaceSelector: {}
    objectSelector: {}
    resourceRules:
      - apiGroups:
          - ''
        apiVersions:
          - '*'
        resources:
          - pods/attach
        operations:
          - CONNECT
        scope: '*'
  matchConditions:
    - name: is-an-agent
      expression: object.?container.orValue("") == "dagjob-agent"
  validations:
    - expression: |-
        request.userInfo.username.startsWith("system:serviceaccount:") &&
        authorizer.group("dagjob.dev").resource("agents").namespace(request.namespace).check("attach").allowed()
      message: only the DagJob operator may attach to the container dagjob-agent
      reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: dagjob-agents
  labels:
    app.kubernetes.io/name: dagjob
spec:
  policyName: dagjob-agents
  validationActions:
    - Deny
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: dagjob-operator
  labels:
    app.kubernetes.io/name: dagjob
    app.kubernetes.io/instance: dagjob
spec:
  failurePolicy: Fail
  matchConstraints:
    matchPolicy: Equivalent
    namespaceSelector: {}
    objectSelector: {}
    resourceRules:
      - apiGroups:
          - ''
        apiVersions:
          - '*'
        resources:
          - pods/attach
        operations:
          - CONNECT
        scope: '*'
      - apiGroups:
          - ''
        apiVersions:
          - '*'
        resources:
          - pods
          - configmaps
          - persistentvolumeclaims
        operations:
          - CREATE
          - UPDATE
          - DELETE
        scope: '*'
      - apiGroups:
          - batch
        apiVersions:
          - '*'
        resources:
          - jobs
        operations:
          - CREATE
          - UPDATE
          - DELETE
        scope: '*'
  matchConditions:
    - name: is-the-operator
      expression: request.userInfo.username == "system:serviceaccount:dagjob-system:dagjob"
  validations:
    - expression: request.operation != "CONNECT" || object.?container.orValue("") == "dagjob-agent"
      message: the DagJob operator attaches only to the container dagjob-agent
      reason: Forbidden
    - expression: |-
        request.operation == "CONNECT" ||
        (object == null || object.metadata.?labels.orValue({}).exists(key, key.startsWith("dagjob.dev/"))) &&
        (oldObject == null || oldObject.metadata.?labels.orValue({}).exists(key, key.startsWith("dagjob.dev/")))
      message: the DagJob operator writes only objects that have a dagjob.dev/ label
      reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: dagjob-operator
  labels:
    app.kubernetes.io/name: dagjob
    app.kubernetes.io/instance: dagjob
spec:
  policyName: dagjob-operator
  validationActions:
    - Deny
