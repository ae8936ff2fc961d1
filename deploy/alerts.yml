# Prometheus rules for the servers' /metrics. They expect a job for each role, named penrose-ROLE.
# See docs/operator/monitoring.md.
groups:
  - name: penrose
    rules:
      - alert: PenroseServerDown
        expr: up{job=~"penrose-(issuer|relay|aggregator|helper|collector)"} == 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.job }} cannot be scraped at {{ $labels.instance }}"
          description: Start it. If it runs, check the job's certificate and metrics token.

      - alert: PenroseServerNotReady
        expr: penrose_ready == 0
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.job }} cannot do its work"
          description: Its /readyz names what it lacks, and its log has the cause.

      - alert: PenroseInternalErrors
        expr: increase(penrose_internal_errors_total[30m]) > 0
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.job }} has failed at requests"
          description: Its log has the cause of each.

      - alert: PenroseDirectoryExpiring
        expr: penrose_directory_expiry_timestamp_seconds - time() > 0 < 30 * 86400
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "The key directory expires in {{ $value | humanizeDuration }}"
          description: Run `penrose init operator --renew`, and hand the file to the aggregator and the issuer.

      - alert: PenroseDirectoryExpired
        expr: penrose_directory_expiry_timestamp_seconds <= time()
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "The key directory of {{ $labels.job }} has expired, or cannot be read"
          description: Agents with an expired one send nothing. Run `penrose init operator --renew`, and hand the file to the aggregator and the issuer.

      - alert: PenroseCertificateExpiring
        expr: penrose_certificate_expiry_timestamp_seconds - time() < 30 * 86400
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "The TLS certificate of {{ $labels.job }} has less than 30 days left"
          description: Replace it, hand it to the peers that pin it, and restart the server.

      # With fewer than about 30 reports a day, such a gap can be chance.
      - alert: PenroseNoReports
        expr: sum by (job) (increase(penrose_reports_total{outcome="counted"}[1h])) == 0
        for: 11h
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.job }} has counted no report for 12 hours"
          description: Check the relay and the issuer, and run `penrose doctor` on a GPU's machine.

      - alert: PenroseReportsRefused
        expr: |
          sum by (job) (increase(penrose_reports_total{outcome=~"4.."}[1h])) > 10
            > 0.1 * sum by (job) (increase(penrose_reports_total[1h]))
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.job }} refuses over a tenth of its reports"
          description: The label `outcome` of penrose_reports_total has the status that says why.

      - alert: PenroseUnreadableRequests
        expr: increase(penrose_http_requests_total{route="/.well-known/ohttp-gateway",status="400"}[6h]) > 10
        labels: {severity: warning}
        annotations:
          summary: The aggregator gets requests that none of its gateway keys opens
          description: Agents are on a task that is retired, or not yet served. Serve it, or give their owners the new task.json and directory.json.

      - alert: PenroseSharesRefused
        expr: increase(penrose_batches_total{outcome="refused"}[6h]) > 0
        labels: {severity: critical}
        annotations:
          summary: The helper has refused its shares of a sum, which is lost
          description: It has lost reports, or the aggregator asked for what it must not have. The helper's log says which.

      - alert: PenroseCollectionFailing
        expr: penrose_last_poll_success == 0
        for: 1h
        labels: {severity: critical}
        annotations:
          summary: The collector has not been able to collect for an hour
          description: Its log has the cause. A release is lost after the aggregator's release_days.

      - alert: PenroseResultsStale
        expr: penrose_open_period - penrose_last_collected_period > 1
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: The last period that closed has brought no results
          description: It had too few reports, or its release is stuck. The aggregator's log says what it closed and withheld.

      - alert: PenroseSumsQuarantined
        expr: penrose_quarantined_sums > 0
        labels: {severity: warning}
        annotations:
          summary: "Sums that no honest reports could make: {{ $value }}"
          description: A broken or dishonest agent has spoiled them. `penrose export` lists them.

      - alert: PenroseQuotaExceeded
        expr: increase(penrose_quota_refusals_total[2h]) > 0
        labels: {severity: warning}
        annotations:
          summary: An owner asks for more tokens than its quota, so some of its GPUs cannot report
          description: "`penrose enrolment list` shows whose quota is used up. Raise it, or revoke a key that has leaked."

      - alert: PenroseClientsRateLimited
        expr: increase(penrose_rate_limited_total[30m]) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.job }} turns away requests for their rate"
          description: If many agents share one address, raise max_requests_per_minute.

      - alert: PenroseFailedLogins
        expr: increase(penrose_failed_logins_total[30m]) > 20
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.job }} gets many wrong passwords, tokens or keys"
          description: Somebody is guessing, or a program still uses a secret that was revoked.
