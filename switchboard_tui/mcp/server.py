"""`switchboard mcp`: the broker's tools for a manager agent, over stdio."""

from __future__ import annotations

import asyncio
from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any

import msgspec
from mcp import types
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server

from switchboard_tui import __version__
from switchboard_tui.core.errors import BadInput, Refused
from switchboard_tui.core.text import one_line
from switchboard_tui.home import Home
from switchboard_tui.mcp import parameters as p
from switchboard_tui.mcp import requesting, sharing, supervising
from switchboard_tui.mcp.link import Fields, Link

_INSTRUCTIONS = (
    "Switchboard runs coding agents, each in its own git worktree, while a person watches. Send a whole order with "
    "dispatch_order, wait with wait_supervisor_event, and read_report. Only the verdict PASS is evidence that it is done."
)
TOOLS: dict[str, tuple[type[p.Parameters], Callable[[Link, Any], Awaitable[Fields]]]] = {
    "dispatch_order": (p.DispatchOrder, supervising.dispatch_order),
    "read_report": (p.ReadReport, supervising.read_report),
    "start_managed_claude_supervisor": (p.Start, supervising.start),
    "send_to_managed_claude_session": (p.Send, supervising.send),
    "wait_supervisor_event": (p.AwaitEvent, supervising.await_event),
    "get_managed_claude_supervisor": (p.Get, supervising.get),
    "list_managed_claude_supervisors": (p.List, supervising.list_all),
    "stop_managed_claude_supervisor": (p.Stop, supervising.stop),
    "close_supervisor": (p.Close, supervising.close),
    "route_agent_task": (p.Route, requesting.route_task),
    **{
        f"consult_{route}": (p.Consult, partial(requesting.consult, route))
        for route in ("codex", "claude", "gemini")
    },
    "queue_cli_request": (p.Queue, requesting.queue),
    "queue_codex_request": (p.QueueCodex, requesting.queue),
    "request_status": (p.Lookup, requesting.look_up),
    "request_result": (p.Result, requesting.look_up),
    "request_context_snapshot": (p.Snapshot, requesting.snapshot),
    "store_shared_context": (p.StoreContext, sharing.store),
    "retrieve_shared_context": (p.RetrieveContext, sharing.retrieve),
    "record_work_memory": (p.WorkMemory, sharing.record_memory),
    "record_agent_event": (p.AgentEvent, sharing.record_event),
}


def serve(home: Home, folder: str) -> None:
    asyncio.run(_serve(Link(home, folder)))


async def _serve(link: Link) -> None:
    async def list_tools(context: Any, params: Any) -> types.ListToolsResult:
        return types.ListToolsResult(tools=[_described(name, kind) for name, (kind, _) in TOOLS.items()])

    async def call_tool(context: Any, params: types.CallToolRequestParams) -> types.CallToolResult:
        if client := context.session.client_params:
            link.manager = one_line(client.client_info.name, 40) or link.manager
        try:
            text, is_error = (
                msgspec.json.encode(await _call(link, params.name, params.arguments or {})).decode(),
                False,
            )
        except Refused as error:
            text, is_error = str(error), True
        return types.CallToolResult(content=[types.TextContent(type="text", text=text)], is_error=is_error)

    server: Server[Any] = Server(
        "switchboard",
        version=__version__,
        instructions=_INSTRUCTIONS,
        on_list_tools=list_tools,
        on_call_tool=call_tool,
    )
    async with stdio_server() as (reader, writer):
        await server.run(reader, writer, server.create_initialization_options())


def _described(name: str, kind: type[p.Parameters]) -> types.Tool:
    schema = msgspec.json.schema(kind)["$defs"][kind.__name__]
    del schema["title"]
    return types.Tool(name=name, description=schema.pop("description"), input_schema=schema)


async def _call(link: Link, name: str, arguments: Fields) -> Fields:
    if name not in TOOLS:
        raise BadInput(f"No tool is called {one_line(name, 60)}. The tools are: {', '.join(TOOLS)}.")
    kind, run = TOOLS[name]
    try:
        given = msgspec.convert(
            {key: value for key, value in arguments.items() if value is not None}, kind, strict=False
        )
    except msgspec.ValidationError as error:
        known = ", ".join(kind.__struct_encode_fields__) or "none"
        raise BadInput(f"{one_line(str(error))}. The parameters of {name}: {known}.") from None
    return await run(link, given)
