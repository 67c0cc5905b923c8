# Example alerts. Each waits for at least two reads, as a BMC that restarts is gone for a few minutes.
groups:
  - name: rackhands
    rules:
      - alert: MachineCritical
        expr: rackhands_health{health="Critical"} == 1
        for: 5m
        labels: {severity: critical}
        annotations: {summary: "{{ $labels.target }} is Critical; run: rackhands health {{ $labels.target }}"}
      - alert: MachineNotOK
        expr: rackhands_health{health=~"Warning|Unknown"} == 1
        for: 15m
        labels: {severity: warning}
        annotations: {summary: "The health of {{ $labels.target }} is {{ $labels.health }}"}
      - alert: BmcDown
        expr: rackhands_up{read="health"} == 0
        for: 10m
        labels: {severity: warning}
        annotations: {summary: "The BMC of {{ $labels.target }} cannot be read"}
      - alert: TemperatureNearLimit
        expr: >-
          rackhands_sensor_celsius > rackhands_sensor_upper_critical_celsius - 3
          unless on (target, name) label_replace(
            rackhands_health_acknowledged_until_timestamp_seconds{part="temperatures"}, "name", "$1", "component", "(.*)")
        for: 10m
        labels: {severity: warning}
        annotations: {summary: "{{ $labels.name }} on {{ $labels.target }} is at {{ $value }} C"}
      - alert: DriveWearingOut
        expr: >-
          (rackhands_drive_life_left_ratio < 0.1 or rackhands_drive_failure_predicted == 1)
          unless on (target, controller, id) (
            rackhands_drive_info and on (target, serial) rackhands_health_acknowledged_until_timestamp_seconds{serial!=""})
        for: 15m
        labels: {severity: warning}
        annotations: {summary: "Replace {{ $labels.name }} on {{ $labels.target }}"}
      # Without these two, a timer that has stopped would look like a healthy rack.
      - alert: RackhandsMetricsMissing
        expr: >-
          count by (instance) (last_over_time(rackhands_up{read="health"}[1d]))
          unless on (instance) rackhands_up{read="health"}
          or on () absent(rackhands_up{read="health"})
        for: 10m
        labels: {severity: warning}
        annotations: {summary: "There are no rackhands metrics; check rackhands-metrics.service"}
      - alert: RackhandsMetricsStale
        expr: time() - node_textfile_mtime_seconds{file=~".*rackhands-.*"} > 15 * 60
        labels: {severity: warning}
        annotations: {summary: "{{ $labels.file }} is old; check rackhands-metrics.timer"}
