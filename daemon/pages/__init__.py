"""What people look at: the service's pages (`live`) and the report that can be mailed (`report`).

Both fill the same views (`machines`, `findings`) and draw them with the same templates and scripts.
"""
