# Every query names the Service, because other operators export series of the same names.
# A Prometheus that does not honour labels renames a set's namespace to exported_namespace. The rules about
# sets move it back, so they name the right namespace either way.
groups:
  - name: grove-operator
    rules:
      - alert: GroveOperatorDown
        expr: absent(up{service="grove-operator", endpoint="metrics"} == 1)
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: No Grove operator can be scraped.
          description: Lost pods are not replaced, and nothing scales. Run `grove doctor`.
      - alert: GroveWebhookDown
        expr: absent(up{service="grove-operator", endpoint="webhooks"} == 1)
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: No Grove webhook can be scraped.
          description: If it is down, no PodCliqueSet can be created or edited. Run `grove doctor`.
      - alert: GroveHasNoLeader
        expr: max(leader_election_master_status{service="grove-operator"}) == 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: No Grove operator holds the Lease.
          description: Nothing is reconciled. The operator's log says why it cannot take the Lease.
      - alert: GroveCRDsOutdated
        expr: max(grove_crds_outdated{service="grove-operator"}) == 1
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: Grove's CRDs are older than its operator.
          description: The operator writes nothing. Set crdInstaller.enabled, or apply the chart's CRDs.
      - alert: GroveReconcilesFail
        expr: >-
          sum(rate(controller_runtime_reconcile_errors_total{service="grove-operator"}[10m]))
          / sum(rate(controller_runtime_reconcile_total{service="grove-operator"}[10m])) > 0.1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Over a tenth of Grove's reconciles fail.
          description: See the operator's log, and status.lastErrors of the sets.
      - alert: GroveBacklog
        expr: sum(workqueue_depth{service="grove-operator"}) > 100
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Grove's operator is falling behind.
          description: Give it more CPU, or raise config.runtimeClientConnection.qps.
      - alert: GroveAdmissionSlow
        expr: >-
          histogram_quantile(0.99, sum by (le)
          (rate(controller_runtime_webhook_latency_seconds_bucket{service="grove-operator"}[10m]))) > 2.5
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Grove's admission takes seconds.
          description: The API server gives up after 10 s. Check the webhook's CPU and the API server's latency.
  - name: grove-workloads
    rules:
      - alert: GroveSetsHaveErrors
        expr: max(grove_sets_with_errors{service="grove-operator"}) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value }} PodCliqueSets report errors."
          description: Their status.lastErrors has the cause and the remedy.
      - alert: GroveGangsPending
        expr: max(grove_gangs{service="grove-operator", state="pending"}) > 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: Some gang has been unscheduled at every moment of the last 30 minutes.
          description: Find it with `kubectl get podgangs -A`, and run `grove why` on its set.
      - alert: GroveGangsKeepFailing
        expr: sum(increase(grove_gang_terminations_total{service="grove-operator"}[1h])) > 3
        labels: {severity: warning}
        annotations:
          summary: Gang termination recreated over 3 replicas in an hour.
          description: The events of the sets and scaling groups name them.
      - alert: GroveRanksKeepFailing
        expr: sum(increase(grove_rank_recoveries_total{service="grove-operator"}[1h])) > 10
        labels: {severity: warning}
        annotations:
          summary: Failed ranks had over 10 replicas recreated in an hour.
          description: The status.recoveries of the scaling groups has the causes.
      - alert: GroveRecoveryLimitReached
        expr: max(grove_replicas_at_recovery_limit{service="grove-operator"}) > 0
        for: 1m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value }} group replicas are at their recovery.limit, and left as they failed."
          description: They still hold their GPUs. Run `grove why` on the sets with errors.
      - alert: GroveBrakesHalted
        expr: max(grove_brakes_halted{service="grove-operator"}) == 1
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: Grove has been halted for an hour.
          description: No replica is recreated and no update moves. Turn config.brakes.halt off once it is safe.
      - alert: GroveTerminationsHeld
        expr: max(grove_terminations_held{service="grove-operator"}) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: The brakes hold back {{ $value }} terminations.
          description: Look for a cause that the sets share, such as storage. Then review config.brakes.
  - name: grove-sets
    rules:
      - alert: GroveSetDown
        expr: >-
          max by (namespace, name) (label_replace(
            grove_set_desired_replicas{service="grove-operator"} > 0
            and grove_set_available_replicas{service="grove-operator"} == 0
            and grove_set_scaled_to_zero{service="grove-operator"} == 0,
            "namespace", "$1", "exported_namespace", "(.+)"))
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.namespace }}/{{ $labels.name }} is down: none of its replicas is available."
          description: Run `grove why -n {{ $labels.namespace }} {{ $labels.name }}`.
      # Where the whole set is down, GroveSetDown says so once. An update takes replicas down on purpose,
      # so it is excused for two hours. Without a progress deadline, one that is stuck never counts as stalled.
      - alert: GroveRoleDegraded
        expr: >-
          max by (namespace, name, kind, role) (label_replace(
            grove_role_desired_replicas{service="grove-operator"}
            - grove_role_available_replicas{service="grove-operator"} > 0
            and on (namespace, exported_namespace, name) grove_set_available_replicas{service="grove-operator"} > 0
            unless on (namespace, exported_namespace, name) (
              grove_set_update_state{service="grove-operator", state="progressing"}
              unless on (namespace, exported_namespace, name)
              grove_set_update_state{service="grove-operator", state="progressing"} offset 2h),
            "namespace", "$1", "exported_namespace", "(.+)"))
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.namespace }}/{{ $labels.name }} lacks {{ $value }} of its replicas of {{ $labels.role }}."
          description: Run `grove why -n {{ $labels.namespace }} {{ $labels.name }}`.
      - alert: GroveGPUsNotServing
        expr: >-
          max by (namespace, name) (label_replace(
            grove_set_gpus_not_serving{service="grove-operator"} > 0
            unless on (namespace, exported_namespace, name) (
              grove_set_update_state{service="grove-operator", state="progressing"}
              unless on (namespace, exported_namespace, name)
              grove_set_update_state{service="grove-operator", state="progressing"} offset 2h),
            "namespace", "$1", "exported_namespace", "(.+)"))
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.namespace }}/{{ $labels.name }} holds {{ $value }} GPUs that serve nothing."
          description: Run `grove why -n {{ $labels.namespace }} {{ $labels.name }}`, or free them with `grove suspend`.
      - alert: GroveRolloutStalled
        expr: >-
          max by (namespace, name) (label_replace(
            grove_set_update_state{service="grove-operator", state="stalled"},
            "namespace", "$1", "exported_namespace", "(.+)"))
        for: 1m
        labels: {severity: warning}
        annotations:
          summary: "The update of {{ $labels.namespace }}/{{ $labels.name }} is past its progress deadline."
          description: Correct the template, or run `grove rollout undo -n {{ $labels.namespace }} {{ $labels.name }}`.
