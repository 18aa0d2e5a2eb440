import json
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress

import httpx

COMMAND = [sys.executable, "-m", "daemon"]


def run(*arguments):
    return subprocess.run([*COMMAND, *map(str, arguments)], capture_output=True, text=True, timeout=300)


@contextmanager
def served(config, port):
    with (
        subprocess.Popen(
            [*COMMAND, "serve", "--config", config], stderr=subprocess.PIPE, text=True
        ) as process,
        httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=120, trust_env=False) as client,
    ):
        try:
            while process.poll() is None:
                with suppress(httpx.TransportError):
                    client.get("/-/ready").raise_for_status()
                    break
                time.sleep(0.05)
            yield process, client
        finally:
            process.kill()


def test_acknowledged_rows_survive_a_kill_and_sigterm_stops_cleanly(tmp_path, door_tables):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    config, rows = tmp_path / "plant.toml", door_tables[0][:2000].to_csv(index=False)
    config.write_text(f'timezone = "UTC"\nserver.listen = "127.0.0.1:{port}"')
    with served(config, port) as (process, client):
        assert client.post("/api/v1/events", content=rows).json()["accepted"] == 2000
        machines = client.get("/api/v1/machines").json()
    with served(config, port) as (process, client):
        assert client.get("/api/v1/machines").json() == machines
        assert client.post("/api/v1/events", content=rows).json()["duplicates"] == 2000
        assert run("backup", tmp_path / "copy.db", "--config", config).returncode == 0
        second = run("serve", "--config", config)
        assert second.returncode == 2 and "another queuewatch" in second.stderr
        process.terminate()
        assert process.wait(60) == 0 and "Traceback" not in process.stderr.read()
    assert (tmp_path / "copy.db").stat().st_size > 0


def test_the_demo_ends_with_findings_and_flagged_batches():
    done = run("demo", "--json", "-")
    result = json.loads(done.stdout)
    assert (done.returncode, done.stderr) == (0, "")
    assert {one["machine"] for one in result["findings"]} == {"gluing", "milling", "coating"}
    assert 0 < sum(batch["flagged"] for batch in result["batches"]) < len(result["batches"]) / 4
    assert result["rows"]["read"] == sum(machine["visits"] for machine in result["machines"])
