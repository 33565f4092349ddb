"""A scripted step in the chat-completions format, which many CLIs accept from a custom provider.

It adds the step {"read": "a.txt"}, since some of them overwrite only a file that they have read.
"""

import json

# Each CLI has its own names for the same tools and arguments.
_TOOLS = {"shell": ("bash", "run_terminal_command"), "write": ("write",), "read": ("read", "read_file")}
_PATHS = ("path", "filePath", "file_path", "target_file")


class ChatCompletions:
    @staticmethod
    def is_turn(path, request):
        # Grok asks for its dashboard line with every tool on offer.
        is_aside = "dashboard line" in json.dumps(request["messages"][-1])
        return len(request.get("tools", ())) > 1 and not is_aside

    @staticmethod
    def answer(path, request, step, token):
        if call := _call(request, step):
            function = {"name": call[0], "arguments": json.dumps(call[1])}
            said = {
                "tool_calls": [{"index": 0, "id": f"call_{token}", "type": "function", "function": function}]
            }
        else:
            said = {"content": step["say"]}
        message = {"role": "assistant", **said}
        end = {"index": 0, "finish_reason": "tool_calls" if call else "stop"}
        head = {"id": f"chatcmpl-{token}", "created": 0, "model": request["model"]}
        usage = {"usage": {"prompt_tokens": 100, "completion_tokens": 20, "total_tokens": 120}}
        if not request.get("stream"):
            return head | usage | {"object": "chat.completion", "choices": [end | {"message": message}]}
        head["object"] = "chat.completion.chunk"
        return [
            head | {"choices": [{"index": 0, "delta": message, "finish_reason": None}]},
            head | usage | {"choices": [end | {"delta": {}}]},
        ]


def _call(request, step):
    kind = next((kind for kind in _TOOLS if kind in step), None)
    if kind is None:
        return step.get("tool") and (step["tool"], step.get("input", {}))
    offered = (tool["function"] for tool in request["tools"])
    tool = next((tool for tool in offered if tool["name"].lower() in _TOOLS[kind]), None)
    if tool is None:  # a model can call a tool that was withheld from it
        return _TOOLS[kind][0], {}
    if kind == "shell":
        known = {"command": step["shell"], "description": "Run a scripted command"}
    else:
        known = dict.fromkeys(_PATHS, step[kind]) | {"content": step.get("content")}
    return tool["name"], {name: known[name] for name in tool["parameters"]["properties"] if name in known}
