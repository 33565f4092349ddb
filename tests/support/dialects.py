"""A scripted step in each vendor's wire format. An answer that is a list is streamed."""

import json


class Anthropic:
    @staticmethod
    def is_turn(path, request):
        return bool(request.get("tools"))

    @staticmethod
    def answer(path, request, step, token):
        call = step.get("tool") and (step["tool"], step.get("input", {}))
        if "shell" in step:
            call = ("Bash", {"command": step["shell"]})
        elif "write" in step:
            call = ("Write", {"file_path": step["write"], "content": step["content"]})
        if call:
            block = {"type": "tool_use", "id": f"toolu_{token}", "name": call[0], "input": call[1]}
            empty, delta = {"input": {}}, {"type": "input_json_delta", "partial_json": json.dumps(call[1])}
        else:
            block = {"type": "text", "text": step["say"]}
            empty, delta = {"text": ""}, {"type": "text_delta", "text": step["say"]}
        usage, stop = (
            {"input_tokens": 100, "output_tokens": 20},
            {"stop_reason": "tool_use" if call else "end_turn"},
        )
        message = {
            "id": f"msg_{token}",
            "type": "message",
            "role": "assistant",
            "model": request["model"],
            "usage": usage,
        }
        if not request.get("stream"):
            return message | stop | {"content": [block]}
        return [
            {"type": "message_start", "message": message | {"content": [], "stop_reason": None}},
            {"type": "content_block_start", "index": 0, "content_block": block | empty},
            {"type": "content_block_delta", "index": 0, "delta": delta},
            {"type": "content_block_stop", "index": 0},
            {"type": "message_delta", "delta": stop, "usage": usage},
            {"type": "message_stop"},
        ]


def for_path(path):
    return Anthropic if path.partition("?")[0].endswith("/messages") else None
