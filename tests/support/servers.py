"""Loopback servers for tests."""

import json
import subprocess
import sys
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.request import urlopen

FAKE_ENDPOINT = Path(__file__).with_name("fake_endpoint.py")


@contextmanager
def fake_endpoint(*flags):
    """The base URL of `fake_endpoint.py`, started with these flags."""
    command = [sys.executable, FAKE_ENDPOINT, "--port", "0", *map(str, flags)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield server.stdout.readline().strip()
        finally:
            server.kill()


def endpoint_stats(base_url):
    with urlopen(base_url.removesuffix("/v1") + "/stats") as response:
        return json.load(response)


def write_sums(path, count):
    """Writes items that the fake endpoint can answer, and returns their pairs of numbers."""
    pairs = [(1000 + i, 100 + i * 7919 % 900) for i in range(count)]
    rows = (
        {"id": i, "input": f"What is {a} + {b}?", "target": str(a + b)}
        for i, (a, b) in enumerate(pairs)
    )
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return pairs


def completion(text, finish="stop", **message):
    """The body of an OpenAI chat completion."""
    choice = {"index": 0, "finish_reason": finish}
    choice["message"] = {"role": "assistant", "content": text, **message}
    usage = {"prompt_tokens": 10, "completion_tokens": 5, "total_tokens": 15}
    body = {"id": "c", "object": "chat.completion", "created": 0, "model": "m"}
    return {**body, "choices": [choice], "usage": usage}


@contextmanager
def scripted(respond):
    """Answers with `respond(body)`: a body, (status, body) or (status, body, headers).

    It has `.url`, and `.requests`: a list of (path, headers, body).
    """

    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"
        wbufsize = -1

        def do_POST(self):
            length = int(self.headers.get("Content-Length", 0))
            body = json.loads(self.rfile.read(length)) if length else None
            server.requests.append((self.path, self.headers, body))
            answer = respond(body)
            status, payload, *headers = answer if isinstance(answer, tuple) else (200, answer)
            payload = payload if isinstance(payload, bytes) else json.dumps(payload).encode()
            self.send_response(status)
            for name, value in {"Content-Length": len(payload), **dict(*headers)}.items():
                self.send_header(name, str(value))
            self.end_headers()
            self.wfile.write(payload)

        do_GET = do_POST

        def log_message(self, *arguments):
            pass

    class Server(ThreadingHTTPServer):
        request_queue_size = 128

    with Server(("127.0.0.1", 0), Handler) as server:
        server.requests = []
        server.url = f"http://127.0.0.1:{server.server_port}/v1"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
