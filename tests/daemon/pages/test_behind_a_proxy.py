"""Signing in, and using the pages, through nginx with TLS and under a path."""

import getpass
import os
import subprocess

import pytest
from playwright.sync_api import expect
from servers import Server, free_port

TOKEN = "0123456789abcdef"
# The location is the one in docs/upkeep.md.
NGINX = """
daemon off; master_process off; user {user}; pid nginx.pid; error_log stderr;
events {{}}
http {{
    access_log off;
    client_body_temp_path body; proxy_temp_path proxy;
    fastcgi_temp_path unused; uwsgi_temp_path unused; scgi_temp_path unused;
    server {{
        listen 127.0.0.1:{port} ssl;
        ssl_certificate certificate.pem; ssl_certificate_key key.pem;
        location /plant/queues/ {{
            proxy_pass {service}/;
            proxy_read_timeout 30m;
            client_max_body_size 0;
        }}
    }}
}}
"""


@pytest.fixture
def address(program, make_rig, serve, start_server, tmp_path, monkeypatch):
    nginx, port = program("nginx", f"{os.environ['PATH']}{os.pathsep}/usr/sbin"), free_port()
    public = f"https://127.0.0.1:{port}/plant/queues"
    monkeypatch.setenv("TOKEN", TOKEN)
    service = serve(make_rig(server={"token": {"env": "TOKEN"}, "public_url": public}))
    request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=127.0.0.1"
    files = ["-keyout", "key.pem", "-out", "certificate.pem"]
    subprocess.run([program("openssl"), *request.split(), *files], cwd=tmp_path, check=True)
    (tmp_path / "nginx.conf").write_text(NGINX.format(user=getpass.getuser(), port=port, service=service))
    start_server(Server([nginx, "-p", tmp_path, "-c", "nginx.conf"], port, tmp_path / "nginx.log"))
    return public + "/"


def test_a_person_signs_in_goes_back_and_signs_out(address, visit):
    tab = visit(address, "status", ignore_https_errors=True)

    def give(token):
        tab.get_by_label("Token").fill(token)
        tab.keyboard.press("Enter")

    give("a guess")
    expect(tab.get_by_role("alert")).to_have_text("That is not the token.")
    give(TOKEN)
    expect(tab).to_have_url(address + "status")
    (cookie,) = tab.context.cookies()
    assert (cookie["secure"], cookie["httpOnly"]) == (True, True)

    tab.go_back()
    expect(tab.locator("h1")).to_have_text("Sign in")
    tab.go_forward()
    row = "product,machine,start,end\nD1,saw,2026-05-29 09:00,2026-05-29 09:05"
    post = "body => fetch('api/v1/events', {method: 'POST', body}).then(answer => answer.json())"
    assert tab.evaluate(post, row)["accepted"] == 1
    tab.get_by_role("link", name="Now").click()
    tab.get_by_role("link", name="saw").click()
    expect(tab.locator(".chart .main-svg").first).to_be_attached()

    tab.get_by_role("button", name="Sign out").click()
    expect(tab).to_have_url(address + "sign-in")
    tab.goto(address + "surges/1")
    expect(tab).to_have_url(address + "sign-in?next=surges%2F1")
