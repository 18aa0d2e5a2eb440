"""What differs on Windows, imitated."""

import asyncio
import io
import sys

import httpx
import pytest

from daemon.server.running import listen, serving
from daemon.settings import parse_settings

ROWS = "product,machine,start,end\n" + "".join(
    f"D{n},Řezačka,2025-05-05 08:{n}:00,2025-05-05 08:{n}:30\n" for n in range(10, 50)
)


@pytest.mark.parametrize(("asked", "written"), [("", "Řezačka".encode()), ("cp1252", rb"\u0158eza\u010dka")])
def test_any_name_can_be_written_to_a_redirected_output(queuewatch, tmp_path, monkeypatch, asked, written):
    (tmp_path / "log.csv").write_text(ROWS, "utf-8")
    file = io.BytesIO()
    monkeypatch.setenv("PYTHONIOENCODING", asked)
    with monkeypatch.context() as patch:
        patch.setattr(sys, "stdout", redirected := io.TextIOWrapper(file, "cp1252"))
        assert queuewatch("analyze", tmp_path / "log.csv").status == 0
    redirected.flush()
    assert written in file.getvalue()


def test_the_server_does_not_run_on_the_loop_that_uvicorn_picks_there(tmp_path, monkeypatch):
    class Proactor(asyncio.SelectorEventLoop):
        async def create_server(self, *_, **__):
            raise OSError("the listening socket is lost")

    monkeypatch.setattr("uvicorn.Config.get_loop_factory", lambda _: Proactor, raising=False)
    listener = listen("127.0.0.1", 0)
    url = f"http://127.0.0.1:{listener.getsockname()[1]}/-/healthy"
    with serving(parse_settings({"timezone": "UTC"}, tmp_path), listener):
        assert httpx.get(url, trust_env=False, timeout=30).is_success
