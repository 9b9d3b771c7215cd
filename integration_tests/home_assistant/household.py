"""Runs in voxken's own environment: a real server with Linda and John enrolled, and their voices.

It prints where the server is, then answers each line of `[name, text]` with that speech.
"""

import json
import sys
from base64 import b64encode

from serving import served
from sounds import PIPER, spoken

from voxken import Voxken
from voxken.audio import samples
from voxken.audio.pcm import pcm16

PIPER["cori"] = "en/en_GB/cori/high/en_GB-cori-high"  # the stranger

with Voxken(home := sys.argv[1]) as voice:
    for name in samples.ENROLLED:
        voice.enroll(name.title(), samples.enrolment(name))

with served(home, "--zeroconf", SPEECH__ENGINE="piper") as server:
    facts = {"link": server.link, "url": server.url, "port": server.port, "wyoming": server.wyoming}
    print(json.dumps(facts), flush=True)
    for name, text in map(json.loads, sys.stdin):
        print(b64encode(pcm16(spoken(text, name).samples)).decode(), flush=True)
