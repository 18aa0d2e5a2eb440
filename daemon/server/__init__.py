"""The API, the pages and the metrics put together as one application, and run behind a port."""
