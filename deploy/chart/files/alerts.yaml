# Prometheus rules. Every replica reports the whole cluster, so gauges are combined by max or min, and never summed.
groups:
  - name: tenure
    rules:
      - alert: TenureDown
        expr: absent(tenure_ready)
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: No worker of Tenure reports metrics.
          runbook_url: docs/runbook.md#tenuredown
      - alert: TenureNotReady
        expr: max(tenure_ready) == 0
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: No worker of Tenure can reach both Temporal and Kubernetes.
          runbook_url: docs/runbook.md#tenurenotready
      - alert: TenureReplicaNotReady
        expr: tenure_ready == 0 and on () max(tenure_ready) == 1
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: Worker {{ $labels.instance }} is not ready, though another is.
          runbook_url: docs/runbook.md#tenurereplicanotready
      - alert: TenureWatchStale
        expr: max by (resource) (tenure_watch_staleness_seconds) > 120
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: A worker has stopped hearing of {{ $labels.resource }}.
          runbook_url: docs/runbook.md#tenurewatchstale
      - alert: TenureWorkflowTasksFailing
        expr: sum by (workflow_type) (rate(temporal_workflow_task_execution_failed{job="tenure"}[15m])) > 0
        for: 20m
        labels: { severity: critical }
        annotations:
          summary: Workflows of type {{ $labels.workflow_type }} cannot go on.
          runbook_url: docs/runbook.md#tenureworkflowtasksfailing
      - alert: TenureHelmFailing
        expr: sum(rate(tenure_helm_duration_seconds_count{outcome="failure"}[15m])) / sum(rate(tenure_helm_duration_seconds_count[15m])) > 0.5
        for: 30m
        labels: { severity: warning }
        annotations:
          summary: Most runs of Helm fail.
          runbook_url: docs/runbook.md#tenurehelmfailing
      - alert: TenureTenantFailed
        expr: max(tenure_phase_age_seconds{kind="Tenant", phase="Failed"}) > 900
        labels: { severity: warning }
        annotations:
          summary: A Tenant has been Failed for over 15 minutes.
          runbook_url: docs/runbook.md#tenuretenantfailed
      - alert: TenureTenantDeletionDue
        expr: max(tenure_expiring_tenants{stage="Final"}) > 0
        labels: { severity: warning }
        annotations:
          summary: An expired tenant is about to be deleted with its data.
          runbook_url: docs/runbook.md#tenuretenantdeletiondue
      - alert: TenureObjectStuck
        expr: max by (kind, phase) (tenure_phase_age_seconds{kind=~"Tenant|ManagedService", phase=~"None|Pending|Placing|Provisioning|Deleting"}) > 1800
        labels: { severity: warning }
        annotations:
          summary: A {{ $labels.kind }} has been {{ $labels.phase }} for over 30 minutes.
          runbook_url: docs/runbook.md#tenureobjectstuck
      - alert: TenurePreflightFailing
        expr: min(kdc_services_registrar_preflight_ok) == 0
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: The registrar's preflight fails, so no cluster is registered or reinstated.
          runbook_url: docs/runbook.md#tenurepreflightfailing
      - alert: TenurePlaneSuspended
        expr: max(tenure_phase_age_seconds{kind="ServiceDataPlane", phase="Suspended"}) > 900
        labels: { severity: warning }
        annotations:
          summary: A plane has been Suspended for over 15 minutes.
          runbook_url: docs/runbook.md#tenureplanesuspended
      - alert: TenureRevocationDue
        expr: 0 < min(tenure_next_deadline_timestamp_seconds{type="revocation"}) - time() < 6 * 3600
        labels: { severity: info }
        annotations:
          summary: A Revoking plane retires within 6 hours.
          runbook_url: docs/runbook.md#tenurerevocationdue
      - alert: TenureDeadlineMissed
        expr: time() - min(tenure_next_deadline_timestamp_seconds{type="revocation"}) > 300
        labels: { severity: critical }
        annotations:
          summary: A plane is still Revoking 5 minutes after its deadline.
          runbook_url: docs/runbook.md#tenuredeadlinemissed
      - alert: TenureReleasePending
        expr: max(tenure_pending_releases) > 0
        for: 1h
        labels: { severity: warning }
        annotations:
          summary: A retired plane's cluster still has the runner's trust or guard.
          runbook_url: docs/runbook.md#tenurereleasepending
      - alert: TenureDispositionUnresolved
        expr: max(tenure_unresolved_dispositions{outcome="RemoteOutcomeUnknown"}) > 0
        for: 1h
        labels: { severity: warning }
        annotations:
          summary: It is not known what became of the data of {{ $value }} instances.
          runbook_url: docs/runbook.md#tenuredispositionunresolved
      - alert: TenureClockSkew
        expr: max(abs(tenure_clock_skew_seconds)) > 60
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: The clocks of a worker, Temporal and the API server disagree, so deadlines delete and end nothing.
          runbook_url: docs/runbook.md#tenureclockskew
      - alert: TenureTenantDataLost
        expr: max(tenure_tenants_with_data_loss) > 0
        labels: { severity: critical }
        annotations:
          summary: '{{ $value }} tenants have lost their data.'
          runbook_url: docs/runbook.md#tenuretenantdatalost
      - alert: TenureRolloutHalted
        expr: max(tenure_objects{kind="TenantRollout", phase="Halted"}) > 0
        labels: { severity: warning }
        annotations:
          summary: A rollout has halted, because tenants failed with its change.
          runbook_url: docs/runbook.md#tenurerollouthalted
      - alert: TenureBackupsFailing
        expr: max by (state) (tenure_services_with_bad_backups) > 0
        for: 30m
        labels: { severity: warning }
        annotations:
          summary: The backups of {{ $value }} managed services are {{ $labels.state }}.
          runbook_url: docs/runbook.md#tenurebackupsfailing
      - alert: TenureSnapshotsFailing
        expr: max(tenure_failing_snapshot_schedules) > 0
        labels: { severity: warning }
        annotations:
          summary: The scheduled snapshots of {{ $value }} tenants have failed at least twice in a row.
          runbook_url: docs/runbook.md#tenuresnapshotsfailing
