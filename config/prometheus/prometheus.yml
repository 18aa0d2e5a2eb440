# A whole configuration for Prometheus. If you have one already, copy the job and the rule file into it.
global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files:
  - rules.yml

alerting:
  alertmanagers:
    - static_configs:
        - targets: ["127.0.0.1:9093"]

scrape_configs:
  # The rules and the dashboard know the job by this name.
  - job_name: queuewatch
    static_configs:
      - targets: ["127.0.0.1:9731"]
    # Needed once server.token is set.
    # authorization:
    #   credentials_file: /etc/prometheus/queuewatch-token
