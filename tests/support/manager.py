"""A manager agent: the MCP SDK's own client, talking to `switchboard mcp`."""

import json
from contextlib import contextmanager
from functools import partial

from anyio.from_thread import start_blocking_portal
from mcp import Client, StdioServerParameters
from mcp.types import Implementation

from support.console import PATIENCE
from support.world import PROGRAM


class Manager:
    def __init__(self, portal, client):
        self.portal, self.client = portal, client

    def __call__(self, tool, **arguments):
        return self.begin(tool, **arguments).result(PATIENCE + 5)

    def begin(self, tool, **arguments):
        async def call():
            result = await self.client.call_tool(tool, arguments)
            assert not result.is_error, result.content[0].text
            return json.loads(result.content[0].text)

        return self.portal.start_task_soon(call)

    def refusal(self, tool, **arguments):
        result = self.portal.call(partial(self.client.call_tool, tool, arguments))
        assert result.is_error, result.content[0].text
        return result.content[0].text

    def wait(self, name, *types, since=0):
        found = self(
            "wait_supervisor_event",
            supervisor_id=name,
            event_types=types,
            since_seq=since,
            wait_seconds=PATIENCE,
        )
        assert not found["timeout"], self("get_managed_claude_supervisor", supervisor_id=name)
        return found["event"]


@contextmanager
def managing(world, name="boss"):
    server = StdioServerParameters(command=PROGRAM, args=["mcp"], env=world.environment, cwd=world.project)
    client = Client(server, client_info=Implementation(name=name, version="1"))
    with start_blocking_portal() as portal, portal.wrap_async_context_manager(client) as opened:
        yield Manager(portal, opened)
