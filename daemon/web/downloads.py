"""The part of the API that answers with a file for a spreadsheet."""

import pyarrow as pa
from fastapi import Response

from daemon.documents.service import RejectionDocument
from daemon.service.learning.exporting import export_stored
from daemon.spreadsheet import csv_file
from daemon.store.journal import KEPT
from daemon.web.requests import SLOW, TheService, api_router

router = api_router()

_XLSX = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"


@router.get("/export.xlsx", response_class=Response, dependencies=SLOW)
def get_export(service: TheService) -> Response:
    """The workbook of `analyze --export`, for the history that is mined."""
    file = export_stored(service.store.path, service.settings, service.stopping)
    return attachment(file, "queuewatch.xlsx", _XLSX)


@router.get("/rejections.csv", response_class=Response)
def get_rejections(service: TheService) -> Response:
    """Every rejected row that is kept, the oldest first."""
    with service.reading() as tx:
        kept = tx.journal.rejections(KEPT)[::-1]
    rows = [RejectionDocument.of(one, one.row, zone=service.site.timezone) for one in kept]
    table = pa.table({name: [getattr(row, name) for row in rows] for name in RejectionDocument.model_fields})
    return attachment(csv_file(table), "rejected rows.csv", "text/csv")


def attachment(file: bytes, name: str, media_type: str) -> Response:
    """Return a file as an answer that a browser saves under this name."""
    headers = {"content-disposition": f'attachment; filename="{name}"'}
    return Response(file, headers=headers, media_type=media_type)
