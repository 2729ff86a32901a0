# Generated from the models by `make generate`. Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    grove.io/version: 0.1.0
    helm.sh/resource-policy: keep
    kustomize.toolkit.fluxcd.io/prune: disabled
  name: podgangmaps.grove.io
spec:
  conversion:
    strategy: None
  group: grove.io
  names:
    kind: PodGangMap
    listKind: PodGangMapList
    plural: podgangmaps
    shortNames:
    - pgm
    singular: podgangmap
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.podCliqueSetReplicaIndex
      name: Replica
      type: integer
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: Which gang each pod of a set replica belongs to, where gangs are named by epoch. The operator
          writes it.
        properties:
          apiVersion:
            description: The API group and version.
            type: string
          kind:
            description: The kind of this object.
            type: string
          metadata:
            type: object
          spec:
            description: The gangs of one set replica.
            properties:
              entries:
                description: One for each epoch.
                items:
                  description: Pods and group replicas that were planned together.
                  properties:
                    anchorIndex:
                      description: Deprecated and no longer written.
                      format: int32
                      type: integer
                    dependsOn:
                      description: The epochs whose gangs must be scheduled before these pods may be.
                      items:
                        type: string
                      type: array
                    epoch:
                      description: Unix nanoseconds. It orders the entries, and is part of their gangs' names.
                      type: string
                    pcsgReplicaIndices:
                      additionalProperties:
                        items:
                          format: int32
                          type: integer
                        type: array
                      description: By scaling group, the indices of its replicas.
                      type: object
                    podCliqueSetGenerationHash:
                      description: The revision of the set that it runs.
                      type: string
                    podCliques:
                      additionalProperties:
                        format: int32
                        type: integer
                      description: By standalone clique, the number of its pods. Anchors only.
                      type: object
                    role:
                      description: An Anchor is one gang. In a Tail or ScaleOut, each group replica is a gang of
                        its own.
                      enum:
                      - Anchor
                      - Tail
                      - ScaleOut
                      type: string
                  required:
                  - epoch
                  - podCliqueSetGenerationHash
                  - role
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - epoch
                x-kubernetes-list-type: map
              podCliqueSetReplicaIndex:
                description: The index of the set replica.
                format: int32
                type: integer
            required:
            - podCliqueSetReplicaIndex
            - entries
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources: {}
  - additionalPrinterColumns:
    - jsonPath: .spec.podCliqueSetReplicaIndex
      name: Replica
      type: integer
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1beta1
    schema:
      openAPIV3Schema:
        description: Which gang each pod of a set replica belongs to, where gangs are named by epoch. The operator
          writes it.
        properties:
          apiVersion:
            description: The API group and version.
            type: string
          kind:
            description: The kind of this object.
            type: string
          metadata:
            type: object
          spec:
            description: The gangs of one set replica.
            properties:
              entries:
                description: One for each epoch.
                items:
                  description: Pods and group replicas that were planned together.
                  properties:
                    anchorIndex:
                      description: Deprecated and no longer written.
                      format: int32
                      type: integer
                    dependsOn:
                      description: The epochs whose gangs must be scheduled before these pods may be.
                      items:
                        type: string
                      type: array
                    epoch:
                      description: Unix nanoseconds. It orders the entries, and is part of their gangs' names.
                      type: string
                    pcsgReplicaIndices:
                      additionalProperties:
                        items:
                          format: int32
                          type: integer
                        type: array
                      description: By scaling group, the indices of its replicas.
                      type: object
                    podCliqueSetGenerationHash:
                      description: The revision of the set that it runs.
                      type: string
                    podCliques:
                      additionalProperties:
                        format: int32
                        type: integer
                      description: By standalone clique, the number of its pods. Anchors only.
                      type: object
                    role:
                      description: An Anchor is one gang. In a Tail or ScaleOut, each group replica is a gang of
                        its own.
                      enum:
                      - Anchor
                      - Tail
                      - ScaleOut
                      type: string
                  required:
                  - epoch
                  - podCliqueSetGenerationHash
                  - role
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - epoch
                x-kubernetes-list-type: map
              podCliqueSetReplicaIndex:
                description: The index of the set replica.
                format: int32
                type: integer
            required:
            - podCliqueSetReplicaIndex
            - entries
            type: object
        required:
        - spec
        type: object
    served: true
    storage: false
    subresources: {}
