"""A scripted stand-in for a model's API, on loopback.

A script maps a marker to its steps. A request plays the next step of the first marker that occurs in it.

    {"say": "text"}                          answer, which ends the turn
    {"shell": "ls"}                          run a command
    {"write": "a.txt", "content": "hi"}      create a file
    {"tool": "Name", "input": {...}}         call any other tool
    {"status": 429, "error": {...}}          fail with this status and error object
    {"gate": threading.Event()}              stay silent until it is set, then play the rest of the step

A step may add "headers", and "repeat": True to answer every further request too. Side requests, such as for a
session's title, use up no step.
"""

import json
import threading
import uuid
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from support import dialects


class ScriptedModel(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.script = {}
        self.requests = []
        self._changed = threading.Condition()
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def next_step(self, request):
        text = json.dumps(request, ensure_ascii=False)
        with self._changed:
            self.requests.append(request)
            self._changed.notify_all()
            steps = next((steps for marker, steps in self.script.items() if marker in text), [])
            if not steps:
                return {"say": "The script has ended."}
            return steps[0] if steps[0].get("repeat") else steps.pop(0)

    def await_request(self, marker):
        def latest():
            return next(
                (r for r in reversed(self.requests) if marker in json.dumps(r, ensure_ascii=False)), None
            )

        with self._changed:
            assert self._changed.wait_for(latest, 60), f"the model was never sent {marker!r}"
            return latest()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers.get("content-length", 0))) or "{}")
        dialect = dialects.for_path(self.path)
        step = {"status": 404} if dialect is None else {"say": '{"title": "Scripted"}'}
        if dialect and dialect.is_turn(self.path, request):
            step = self.server.next_step(request)
        if "gate" in step:
            step["gate"].wait(300)
        if "status" in step:
            error = step.get("error", {"type": "api_error", "message": "scripted failure"})
            answer = {"type": "error", "error": error}
        else:
            answer = dialect.answer(self.path, request, step, uuid.uuid4().hex[:24])
        is_stream = isinstance(answer, list)
        body = "".join(map(_event, answer)) if is_stream else json.dumps(answer)
        headers = {"content-type": "text/event-stream" if is_stream else "application/json"}
        with suppress(ConnectionError):  # the agent hangs up when it is interrupted
            self.send_response(step.get("status", 200))
            for name, value in (
                headers | {"content-length": len(body.encode())} | step.get("headers", {})
            ).items():
                self.send_header(name, str(value))
            self.end_headers()
            self.wfile.write(body.encode())

    def log_message(self, format, *args):
        pass


def _event(data):
    return (f"event: {data['type']}\n" if "type" in data else "") + f"data: {json.dumps(data)}\n\n"
