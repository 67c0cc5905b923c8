# promtool test rules alerts_test.yaml
rule_files: [alerts.yaml]
tests:
  - name: a healthy rack is quiet
    interval: 1m
    input_series:
      - {series: 'rackhands_up{instance="a",target="db-01",read="health"}', values: 1+0x30}
      - {series: 'rackhands_health{target="db-01",health="OK"}', values: 1+0x30}
      - {series: 'rackhands_health{target="db-01",health="Critical"}', values: 0+0x30}
      - {series: 'rackhands_sensor_celsius{target="db-01",name="Inlet"}', values: 22+0x30}
      - {series: 'rackhands_sensor_upper_critical_celsius{target="db-01",name="Inlet"}', values: 42+0x30}
      - {series: 'rackhands_drive_life_left_ratio{target="db-01",name="SSD 0"}', values: 0.9+0x30}
      - {series: 'node_textfile_mtime_seconds{file="rackhands-health.prom"}', values: 0+60x30}
    promql_expr_test:
      - {expr: ALERTS, eval_time: 30m, exp_samples: []}

  - name: each fault fires its alert
    interval: 1m
    input_series:
      - {series: 'rackhands_up{instance="a",target="db-01",read="health"}', values: 0+0x30}
      - {series: 'rackhands_up{instance="b",target="db-09",read="health"}', values: 1 1 stale}
      - {series: 'rackhands_health{target="db-02",health="Critical"}', values: 1+0x30}
      - {series: 'rackhands_health{target="db-03",health="Unknown"}', values: 1+0x30}
      - {series: 'rackhands_sensor_celsius{target="db-04",name="Inlet"}', values: 41+0x30}
      - {series: 'rackhands_sensor_upper_critical_celsius{target="db-04",name="Inlet"}', values: 42+0x30}
      - {series: 'rackhands_drive_failure_predicted{target="db-05",name="SSD 0"}', values: 1+0x30}
      - {series: 'node_textfile_mtime_seconds{file="rackhands-health.prom"}', values: 0+0x30}
    promql_expr_test:
      - expr: count by (alertname, target) (ALERTS{alertstate="firing"})
        eval_time: 30m
        exp_samples:
          - {labels: '{alertname="BmcDown",target="db-01"}', value: 1}
          - {labels: '{alertname="MachineCritical",target="db-02"}', value: 1}
          - {labels: '{alertname="MachineNotOK",target="db-03"}', value: 1}
          - {labels: '{alertname="TemperatureNearLimit",target="db-04"}', value: 1}
          - {labels: '{alertname="DriveWearingOut",target="db-05"}', value: 1}
          - {labels: '{alertname="RackhandsMetricsMissing"}', value: 1}
          - {labels: '{alertname="RackhandsMetricsStale"}', value: 1}

  - name: an acknowledged part is quiet, and its neighbour is not
    interval: 1m
    input_series:
      - {series: 'rackhands_up{instance="a",target="db-01",read="health"}', values: 1+0x30}
      - {series: 'rackhands_drive_failure_predicted{target="db-01",id="0",name="known"}', values: 1+0x30}
      - {series: 'rackhands_drive_failure_predicted{target="db-01",id="1",name="new drive"}', values: 1+0x30}
      - {series: 'rackhands_drive_info{target="db-01",id="0",serial="S0"}', values: 1+0x30}
      - {series: 'rackhands_drive_info{target="db-01",id="1"}', values: 1+0x30}
      - {series: 'rackhands_sensor_celsius{target="db-01",name="Inlet"}', values: 43+0x30}
      - {series: 'rackhands_sensor_upper_critical_celsius{target="db-01",name="Inlet"}', values: 42+0x30}
      - {series: 'rackhands_sensor_celsius{target="db-01",name="CPU"}', values: 99+0x30}
      - {series: 'rackhands_sensor_upper_critical_celsius{target="db-01",name="CPU"}', values: 95+0x30}
      - series: 'rackhands_health_acknowledged_until_timestamp_seconds{target="db-01",part="storage",serial="S0"}'
        values: 9999+0x30
      - series: 'rackhands_health_acknowledged_until_timestamp_seconds{target="db-01",part="temperatures",component="Inlet"}'
        values: 9999+0x30
    promql_expr_test:
      - expr: count by (alertname, name) (ALERTS{alertstate="firing"})
        eval_time: 30m
        exp_samples:
          - {labels: '{alertname="DriveWearingOut",name="new drive"}', value: 1}
          - {labels: '{alertname="TemperatureNearLimit",name="CPU"}', value: 1}

  - name: no metrics at all
    interval: 1m
    input_series: []
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 30m
        exp_samples:
          - {labels: '{alertname="RackhandsMetricsMissing"}', value: 1}
