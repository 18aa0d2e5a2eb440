"""Asking the service that runs on this computer."""

import httpx

from daemon.settings.sections import Server
from daemon.web.guards import read_token
from simulator.errors import InputError

_TIMEOUT_S = 120  # it may be taking over a mining run


def ask(server: Server, method: str, path: str, body: object = None) -> bytes:
    """Send a request to the running service, and return the body of its answer."""
    own = {"0.0.0.0": f"127.0.0.1:{server.port}", "::": f"[::1]:{server.port}"}.get(
        server.host, server.listen
    )
    token = read_token(server)
    headers = {b"authorization": f"Bearer {token}".encode()} if token else {}
    try:  # the environment may name a proxy, which must not see the token
        with httpx.Client(timeout=_TIMEOUT_S, trust_env=False) as client:
            answer = client.request(method, f"http://{own}{path}", json=body, headers=headers)
    except httpx.HTTPError as error:
        raise InputError(f"no service answers at {own} ({error}); start `queuewatch serve`") from None
    if not answer.is_success:
        is_ours = answer.content.startswith(b'{"error"')
        raise InputError(
            f"the service at {own} says: {answer.json()['error'] if is_ours else answer.status_code}"
        )
    return answer.content
