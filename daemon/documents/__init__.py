"""Each JSON shape, defined once. The command line, the API, alerts, pages and the store share them."""
