apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: buoys.GROUP
spec:
  group: GROUP
  scope: Namespaced
  names: {kind: Buoy, plural: buoys}
  versions:
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema: {type: object, description: first, x-kubernetes-preserve-unknown-fields: true}
