"""A scripted step in each vendor's wire format. An answer that is a list is streamed."""

import json

from support.chat_completions import ChatCompletions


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


class Responses:
    """OpenAI's, as Codex uses it."""

    @staticmethod
    def is_turn(path, request):
        return "format" not in (request.get("text") or {})

    @staticmethod
    def answer(path, request, step, token):
        name, given = step.get("tool"), step.get("input", {})
        if "shell" in step:
            asking = {"sandbox_permissions": "require_escalated", "justification": "May I?"}
            name, given = "exec_command", {"cmd": step["shell"]} | (asking if step.get("escalate") else {})
        elif "write" in step:
            lines = "".join(f"+{line}\n" for line in step["content"].splitlines())
            name, given = (
                "apply_patch",
                f"*** Begin Patch\n*** Add File: {step['write']}\n{lines}*** End Patch\n",
            )
        if name and '"name": "exec"' in json.dumps(request):  # newer models call their tools from JavaScript
            shown_as = "image" if name == "view_image" else "text"
            name, given = "exec", f"{shown_as}(await tools.{name}({json.dumps(given)}));"
        if name is None:
            item = {
                "type": "message",
                "role": "assistant",
                "content": [{"type": "output_text", "text": step["say"]}],
            }
        elif isinstance(given, str):
            item = {"type": "custom_tool_call", "call_id": f"call_{token}", "name": name, "input": given}
        else:
            item = {
                "type": "function_call",
                "call_id": f"call_{token}",
                "name": name,
                "arguments": json.dumps(given),
            }
        response = {"id": f"resp_{token}", "model": request["model"]}
        usage = {"input_tokens": 100, "output_tokens": 20, "total_tokens": 120}
        return [
            {"type": "response.created", "response": response},
            {"type": "response.output_item.done", "item": item},
            {"type": "response.completed", "response": response | {"usage": usage}},
        ]


class Gemini:
    @staticmethod
    def is_turn(path, request):
        request["model"] = path.rpartition("/")[2].partition(":")[0]
        return ":streamGenerateContent" in path

    @staticmethod
    def answer(path, request, step, token):
        if ":countTokens" in path:
            return {"totalTokens": 100}
        name, given = step.get("tool"), step.get("input", {})
        if "shell" in step:
            name, given = "run_shell_command", {"command": step["shell"]}
        elif "write" in step:
            name, given = "write_file", {"file_path": step["write"], "content": step["content"]}
        part = {"functionCall": {"name": name, "args": given}} if name else {"text": step["say"]}
        chunk = {
            "candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}],
            "usageMetadata": {"promptTokenCount": 100, "candidatesTokenCount": 20, "totalTokenCount": 120},
            "modelVersion": request["model"],
        }
        return [chunk] if ":streamGenerateContent" in path else chunk


def for_path(path):
    by_ending = {"messages": Anthropic, "responses": Responses, "completions": ChatCompletions}
    return Gemini if "/models/" in path else by_ending.get(path.partition("?")[0].rpartition("/")[2])
