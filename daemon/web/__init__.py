"""The service over HTTP: the API, the metrics and the health checks, behind one set of guards."""
