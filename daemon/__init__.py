"""The program: command line, settings, store, sources, jobs, alerts, metrics and pages."""
