import subprocess
import sys

import pytest

from daemon.settings import load_settings, parse_duration
from simulator.errors import InputError


def load(tmp_path, text):
    (tmp_path / "plant.toml").write_text(text, "utf-8-sig")
    return load_settings(tmp_path / "plant.toml")


def test_settings_become_the_options_of_the_pipeline(tmp_path):
    settings = load(
        tmp_path,
        """
        timezone = "Europe/Prague"
        reading.columns.machine = "Station"
        detection = { window = "30m", critical_path = ["press"], machines.press.threshold = 80 }
        calendar = { shifts = ["Mon 06:00-14:00"], holidays = [2026-05-01] }
        """,
    )
    options = settings.options()
    assert (options.window_s, options.machines, options.thresholds) == (1800, ("press",), {"press": 80})
    assert (options.shifts.spans, options.shifts.timezone) == (((360, 840),), "Europe/Prague")
    assert settings.read_options().timezone == "Europe/Prague" and settings.data_dir == tmp_path / "data"


def test_every_fault_is_reported_at_once_and_no_secret_with_it(tmp_path):
    text = """
        timezone = "Europe/Prag"
        detection = { treshold = 5, window = 60 }
        server.token = "hunter2"
        [[alerts.hooks]]
        kind = "webhook"
        url = "htps://example.org/hunter2"
    """
    with pytest.raises(InputError) as caught:
        load(tmp_path, text)
    faults = dict(line.strip().split(": ", 1) for line in str(caught.value).splitlines()[1:])
    assert set(faults) == {
        "timezone",
        "detection.treshold",
        "detection.window",
        "server.token",
        "alerts.hooks[1].url",
    }
    assert "did you mean threshold" in faults["detection.treshold"] and "hunter2" not in str(caught.value)


@pytest.mark.parametrize("listen", ["0.0.0.0:9731", "[::]:9731", "factory:80"])
def test_listening_beyond_loopback_needs_a_token(tmp_path, listen):
    with pytest.raises(InputError, match="needs a token"):
        load(tmp_path, f'server.listen = "{listen}"')


@pytest.mark.parametrize("text", ["", "5", "0h", "-1h", "1 month", "h"])
def test_a_duration_needs_a_positive_number_and_a_unit(text):
    with pytest.raises(InputError, match="like 30s"):
        parse_duration(text)


def test_reading_settings_does_not_load_the_web_stack():
    check = "import sys, daemon.settings; sys.exit('fastapi' in sys.modules or 'httpx' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", check]).returncode == 0
