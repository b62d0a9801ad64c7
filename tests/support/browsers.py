"""Starts the system's own browsers, with their background connections turned off."""

import json
import os
import shutil
import socket
import subprocess
import time
from contextlib import contextmanager
from itertools import takewhile

_PATIENCE = 90
_CHROMIUM_FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
_FIREFOX_PREFERENCES = {
    "app.normandy.enabled": False,
    "app.update.disabledForTesting": True,
    "browser.newtabpage.enabled": False,
    "browser.region.network.url": "",
    "browser.safebrowsing.blockedURIs.enabled": False,
    "browser.safebrowsing.downloads.enabled": False,
    "browser.safebrowsing.malware.enabled": False,
    "browser.safebrowsing.phishing.enabled": False,
    "browser.search.update": False,
    "browser.startup.homepage_override.mstone": "ignore",
    "browser.startup.page": 0,
    "browser.topsites.contile.enabled": False,
    "datareporting.healthreport.uploadEnabled": False,
    "datareporting.policy.dataSubmissionEnabled": False,
    "datareporting.usage.uploadEnabled": False,
    "dom.push.connection.enabled": False,
    "extensions.getAddons.cache.enabled": False,
    "extensions.systemAddon.update.enabled": False,
    "extensions.update.enabled": False,
    "media.gmp-manager.updateEnabled": False,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "network.dns.disabled": True,
    "network.proxy.type": 0,
    "network.trr.mode": 5,
    "services.settings.server": "data:,#remote-settings-dummy/v1",
    "telemetry.fog.test.localhost_port": -1,
    "toolkit.telemetry.enabled": False,
    "toolkit.telemetry.unified": False,
    # Any free port on loopback; and files are saved unasked.
    "marionette.port": 0,
    "browser.download.folderList": 2,
    "browser.download.alwaysOpenPanel": False,
    "browser.download.viewableInternally.enabledTypes": "",
}


def launch_chromium(playwright):
    program = shutil.which("chromium")
    return playwright.chromium.launch(executable_path=program, args=_CHROMIUM_FLAGS)


@contextmanager
def launch_firefox(folder):
    """Its profile and what it saves go into `folder`."""
    preferences = _FIREFOX_PREFERENCES | {"browser.download.dir": str(folder / "saved")}
    (folder / "saved").mkdir()
    lines = (f"user_pref({json.dumps(k)}, {json.dumps(v)});\n" for k, v in preferences.items())
    (folder / "user.js").write_text("".join(lines))
    command = ["firefox-esr", "--headless", "--marionette", "--no-remote", "--profile", folder]
    environment = os.environ | {
        "HOME": str(folder),
        "MOZ_CRASHREPORTER_DISABLE": "1",
        "MOZ_REMOTE_SETTINGS_DEVTOOLS": "1",  # Without it, services.settings.server is ignored.
    }
    quiet = subprocess.DEVNULL
    with subprocess.Popen(command, env=environment, stdout=quiet, stderr=quiet) as process:
        try:
            address = "127.0.0.1", int(_once_written(folder, "MarionetteActivePort"))
            with socket.create_connection(address, _PATIENCE) as connection:
                yield Firefox(connection.makefile("rwb"), folder / "saved")
        finally:
            process.terminate()


def _once_written(folder, pattern):
    deadline = time.monotonic() + _PATIENCE
    while not (content := b"".join(path.read_bytes() for path in folder.glob(pattern))):
        assert time.monotonic() < deadline, f"Firefox wrote no {pattern}"
        time.sleep(0.05)
    return content


class Firefox:
    """Driven by its own protocol, Marionette, since Playwright drives only its patched build."""

    def __init__(self, stream, saved):
        self._stream, self._saved = stream, saved
        self._receive()
        self.send("NewSession", timeouts={"implicit": 20_000})

    def send(self, command, **parameters):
        message = json.dumps([0, 0, f"WebDriver:{command}", parameters]).encode()
        self._stream.write(b"%d:%b" % (len(message), message))
        self._stream.flush()
        _, _, error, result = self._receive()
        assert error is None, error
        return result.get("value") if isinstance(result, dict) else result

    def click(self, selector):
        self.send("ElementClick", id=self._find(selector))

    def type(self, selector, text):
        self.send("ElementSendKeys", id=self._find(selector), text=text)

    def texts(self, selector):
        """Waits until there is one."""
        self._find(selector)
        script = "return [...document.querySelectorAll(arguments[0])].map((e) => e.textContent)"
        return self.send("ExecuteScript", script=script, args=[selector])

    def saved(self, pattern):
        return _once_written(self._saved, pattern)

    def _find(self, selector):
        (reference,) = self.send("FindElement", using="css selector", value=selector).values()
        return reference

    def _receive(self):
        size = b"".join(takewhile(b":".__ne__, iter(lambda: self._stream.read(1), b"")))
        return json.loads(self._stream.read(int(size)))
