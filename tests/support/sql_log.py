"""A log in a plant's database, and the source that reads it."""

QUERY = 'SELECT id AS row_id, product, machine, began AS start, done AS "end" FROM log'
TABLE = """CREATE TABLE log (
    id bigint, product text, machine text, began timestamptz, done timestamptz, changed timestamp
)"""


def sql(**given):
    source = {"kind": "sql", "url": {"env": "MES_URL"}, "query": QUERY, "cursor": "row_id"} | given
    return {key: value for key, value in source.items() if value is not None}


def counts(state):
    return state["events"], state["accepted"], state["error"]
