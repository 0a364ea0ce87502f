"""A real HTTP/2 server, which ends each connection after so many requests."""

import socket
import subprocess
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

from support.case import Case, order
from support.ledger import eventually

NGINX = """
daemon off; master_process off; pid pid; events {}
http {
  client_body_temp_path t; proxy_temp_path t; fastcgi_temp_path t; uwsgi_temp_path t; scgi_temp_path t;
  access_log requests; keepalive_requests 50;
  server {
    listen 127.0.0.1:PORT ssl http2; ssl_certificate cert.pem; ssl_certificate_key key.pem;
    return 200 '{"id": "$request_id"}';
  }
}
"""


class Http2(Case):
    def test_connections_that_the_server_ends_make_no_doubts(self):
        folder = self.ledger.folder
        make = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=provider"
        files = "-keyout key.pem -out cert.pem -addext subjectAltName=IP:127.0.0.1"
        subprocess.run(f"{make} {files}".split(), cwd=folder, check=True, capture_output=True)
        with socket.create_server(("127.0.0.1", 0)) as probe:
            port = probe.getsockname()[1]
        (folder / "nginx.conf").write_text(NGINX.replace("PORT", str(port)))
        nginx = subprocess.Popen(["/usr/sbin/nginx", "-p", folder, "-c", "nginx.conf", "-e", "errors"])
        self.addCleanup(nginx.wait)
        self.addCleanup(nginx.kill)
        eventually(lambda: (folder / "pid").exists())

        request = {"url": f"https://127.0.0.1:{port}/refunds", "ca_file": "cert.pem", "json": "${args}"}
        self.configure(send={"http": request})
        server = self.ledger.serve()
        server.token("caller")
        with ThreadPoolExecutor(16) as pool:
            statuses = Counter(pool.map(lambda n: server.call(order(f"A{n}"), status=None)["status"], range(1500)))
        self.assertEqual(statuses, {"succeeded": 1500})
        self.assertEqual((folder / "requests").read_text().count("POST /refunds HTTP/2"), 1500)
