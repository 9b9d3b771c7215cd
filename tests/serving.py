"""Starting `voxken serve` as its own process."""

import os
import re
import subprocess
import sys
import threading
from contextlib import contextmanager
from types import SimpleNamespace

import httpx2
from sounds import eventually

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
            process.wait(60)
            reader.join()
        assert (process.returncode, "Traceback" in "".join(log)) == (0, False), "".join(log)


def active(server, kind):
    line = re.search(
        rf'voxken_active{{kind="{kind}"}} (\S+)',
        server.http.get("/metrics", headers=server.key).text,
    )
    return float(line[1])
