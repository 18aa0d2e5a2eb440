"""The running service.

```
rows --intake--> store --watch--> queues --jams--> surges --+
                   |                                        +--> outbox --> hooks
                   +--mining (a child process)--> model --flagging--+
```

From the rows to the outbox is one transaction. Nothing that matters lives only in memory, so a
restart changes no result. `core.Service` ties the parts together.
"""
