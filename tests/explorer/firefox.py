"""Headless Firefox, with the few calls of a Playwright page that `Explorer` makes.

Playwright drives only its own build of Firefox, so this speaks Marionette, which any build has.
"""

import json
import socket
import subprocess
import time
from contextlib import contextmanager
from itertools import takewhile

KEYS = {"Tab": "\ue004", "Enter": "\ue007", "ArrowRight": "\ue014", "ArrowDown": "\ue015"}
PREFERENCES = {"marionette.port": 0, "network.dns.disabled": True}  # any free port; offline


class Firefox:
    def __init__(self, stream):
        self.stream = stream
        self.mouse = self.keyboard = self
        self.receive()  # a greeting
        self.send("NewSession")
        self.send("SetWindowRect", width=1366, height=860)  # with the browser's own bars

    def receive(self):
        length = b"".join(takewhile(b":".__ne__, iter(lambda: self.stream.read(1), b"")))
        return json.loads(self.stream.read(int(length)))

    def send(self, command, **parameters):
        message = json.dumps([0, 0, f"WebDriver:{command}", parameters]).encode()
        self.stream.write(b"%d:%s" % (len(message), message))
        self.stream.flush()
        *_, error, result = self.receive()
        assert error is None, error["message"]
        return (result or {}).get("value")

    def goto(self, url):
        self.send("Navigate", url=url)

    def reload(self):
        self.send("Refresh")

    def go_back(self):
        self.send("Back")

    def evaluate(self, function, argument=None):
        return self.send(
            "ExecuteScript", script=f"return ({function})(...arguments)", args=[argument]
        )

    def click(self, x, y, click_count=1):
        moves = [{"type": "pointerMove", "x": round(x), "y": round(y)}]
        moves += [{"type": f"pointer{way}", "button": 0} for way in ("Down", "Up")] * click_count
        self.send("PerformActions", actions=[{"type": "pointer", "id": "mouse", "actions": moves}])
        self.send("ReleaseActions")  # or the next click would count as a double one

    def type(self, text):
        keys = [{"type": f"key{way}", "value": key} for key in text for way in ("Down", "Up")]
        self.send("PerformActions", actions=[{"type": "key", "id": "keys", "actions": keys}])

    def press(self, key):
        self.type(KEYS.get(key, key))


@contextmanager
def launched(program, profile):
    lines = (f'user_pref("{name}", {json.dumps(value)});\n' for name, value in PREFERENCES.items())
    (profile / "user.js").write_text("".join(lines))
    command, quiet = (
        [program, "--headless", "--marionette", "--profile", profile],
        subprocess.DEVNULL,
    )
    with subprocess.Popen(command, stdout=quiet, stderr=quiet) as process:
        try:
            port, deadline = profile / "MarionetteActivePort", time.monotonic() + 60
            while not (port.exists() and port.read_text()):
                assert time.monotonic() < deadline, "Firefox did not start"
                time.sleep(0.1)
            address = "127.0.0.1", int(port.read_text())
            with socket.create_connection(address, 60) as link, link.makefile("rwb") as stream:
                yield Firefox(stream)
        finally:
            process.terminate()
