# Two documents in one file.
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: berths.GROUP}
spec:
  group: GROUP
  scope: Namespaced
  names: {kind: Berth, plural: berths}
  versions:
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec: {type: object, properties: {depth: {type: integer}}}
