"""Starting `voxken serve` as its own process."""

import os
import re
import socket
import subprocess
import sys
import threading
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace

import httpx2
from sounds import encoded, eventually

LINK = r"((https?)://\S+:(\d+)/#token=(\S+))"


@contextmanager
def served(home, *arguments, **environment):
    command = [sys.executable, "-m", "voxken", "serve", "--port", "0", "--wyoming-port", "0"]
    own = (
        os.environ
        | {"VOXKEN_HOME": str(home)}
        | {f"VOXKEN_{k}": str(v) for k, v in environment.items()}
    )
    with subprocess.Popen(
        [*command, *map(str, arguments)], stderr=subprocess.PIPE, env=own, text=True
    ) as process:
        log = []
        (
            reader := threading.Thread(target=lambda: [log.append(line) for line in process.stderr])
        ).start()
        try:
            eventually(lambda: "Ready" in "".join(log) or process.poll() is not None, 300)
            assert process.poll() is None, log
            link, scheme, port, token = re.search(LINK, "".join(log)).groups()
            url = f"{scheme}://127.0.0.1:{port}"
            with httpx2.Client(base_url=url, timeout=120, trust_env=False, verify=False) as http:
                yield SimpleNamespace(
                    process=process, log=log, link=link, url=url, port=int(port), http=http,
                    key={"Authorization": f"Bearer {token}"},
                    wyoming=int(re.search(r"tcp://\S+:(\d+)", "".join(log))[1]),
                )  # fmt: skip
        finally:
            process.terminate()
            try:
                process.wait(60)
            finally:
                process.kill()  # or one that hangs would hang its test too
                reader.join()
        assert (process.returncode, "Traceback" in "".join(log)) == (0, False), "".join(log)


def active(server, kind):
    line = re.search(
        rf'voxken_active{{kind="{kind}"}} (\S+)',
        server.http.get("/metrics", headers=server.key).text,
    )
    return float(line[1])


def memory_of(server):
    """MiB by name, such as VmRSS now and VmHWM at its peak. Linux only."""
    status = Path(f"/proc/{server.process.pid}/status").read_text()
    return {name: int(size) >> 10 for name, size in re.findall(r"(Vm\w+):\s+(\d+)", status)}


def wav(audio):
    return encoded(audio, "wav", "pcm_s16le")


def connection(server, sent=b""):
    """A bare socket, whose small buffer soon fills if it is not read."""
    client = socket.socket()
    client.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
    client.settimeout(120)
    client.connect(("127.0.0.1", server.port))
    client.sendall(sent)
    return client


def raw_post(server, path, content_type, body, stated=None):
    head = f"POST {path} HTTP/1.1\r\nHost: localhost\r\nContent-Length: {stated or len(body)}\r\n"
    return connection(server, f"{head}Content-Type: {content_type}\r\n\r\n".encode() + body)


def raw_request(server, file, path="/v1/turns", stated=None):
    form = (
        b'--b\r\nContent-Disposition: form-data; name="file"; filename="a"\r\n\r\n%b\r\n--b--\r\n'
    )
    return raw_post(server, path, "multipart/form-data; boundary=b", form % file, stated)
