"""`serve`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from voxken.core.errors import needing_extra
from voxken.interfaces.cli import options as o


def serve(
    host: Annotated[str | None, Option(help="Default: 127.0.0.1.")] = None,
    port: Annotated[int | None, Option(min=0, max=65535, help="Default: 8000.")] = None,
    allow_host: Annotated[
        list[str] | None, Option(help="A name that this server is reached by.")
    ] = None,
    allow_origin: Annotated[
        list[str] | None, Option(help="Another site whose pages may call it.")
    ] = None,
    certificate: Annotated[Path | None, Option(help="A PEM file, to serve HTTPS.")] = None,
    key: Annotated[Path | None, Option(help="The certificate's private key.")] = None,
    wyoming_host: Annotated[str | None, Option(help="Default: 127.0.0.1.")] = None,
    wyoming_port: Annotated[
        int | None, Option(min=0, max=65535, help="Serve Home Assistant too, as on 10300.")
    ] = None,
    wyoming_client: Annotated[
        list[str] | None, Option(help="An address or network that may use Wyoming.")
    ] = None,
    wyoming_webhook: Annotated[str | None, Option(help="A URL to post each turn to.")] = None,
    zeroconf: Annotated[
        bool, Option("--zeroconf", help="Announce the server to Home Assistant.")
    ] = False,
    language: o.Language = None,
    languages: o.Languages = None,
    model: o.Model = None,
    speaker_model: o.SpeakerModel = None,
    provider: o.Provider = None,
    npu_bundle: o.NpuBundle = None,
    vocabulary: o.Vocabulary = None,
    threads: o.Threads = None,
) -> None:
    """Serve the web page, the HTTP and OpenAI routes, and Wyoming."""
    with needing_extra("serve"):
        from voxken.interfaces.server.server import run

    given = {
        "host": host, "port": port, "hosts": allow_host or None, "origins": allow_origin or None,
        "certificate": certificate, "key": key, "wyoming_host": wyoming_host,
        "wyoming_port": wyoming_port, "wyoming_clients": wyoming_client or None,
        "wyoming_webhook": wyoming_webhook, "zeroconf": zeroconf or None,
    }  # fmt: skip
    with o.open_voxken(
        language=language, languages=languages, model=model, speaker_model=speaker_model,
        provider=provider, npu_bundle=npu_bundle, vocabulary=vocabulary, threads=threads,
        serve={name: value for name, value in given.items() if value is not None},
    ) as voxken:  # fmt: skip
        run(voxken)
