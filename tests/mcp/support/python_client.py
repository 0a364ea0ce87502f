"""usage: python_client.py TARGET CALLS

Lists a server's tools and makes calls with the official Python SDK, and prints what it saw. TARGET is a command or
{url, token}, and CALLS is a list of [name, arguments], all as JSON.
"""

import asyncio
import json
import os
import sys
from contextlib import AsyncExitStack

import httpx
from mcp import ClientSession, StdioServerParameters, stdio_client, types
from mcp.client.streamable_http import streamable_http_client


async def open_streams(stack, target):
    if isinstance(target, list):
        parameters = StdioServerParameters(command=target[0], args=target[1:], env=dict(os.environ))
        return await stack.enter_async_context(stdio_client(parameters))
    http = httpx.AsyncClient(headers={"Authorization": f"Bearer {target['token']}"}, timeout=60, trust_env=False)
    await stack.enter_async_context(http)
    return (await stack.enter_async_context(streamable_http_client(target["url"], http_client=http)))[:2]


async def give_name(context, params):
    return types.ElicitResult(action="accept", content={"name": "Ada"})


async def main(target, calls):
    seen = {"tools": [], "results": [], "progress": []}

    async def note_progress(progress, total, message):
        seen["progress"].append(message)

    async with AsyncExitStack() as stack:
        streams = await open_streams(stack, target)
        session = await stack.enter_async_context(ClientSession(*streams, elicitation_callback=give_name))
        await session.initialize()
        cursor = None
        while True:
            page = await session.list_tools(params=types.PaginatedRequestParams(cursor=cursor))
            seen["tools"] += [tool.name for tool in page.tools]
            if not (cursor := page.nextCursor):
                break
        for name, arguments in calls:
            result = await session.call_tool(name, arguments, progress_callback=note_progress)
            seen["results"].append(result.model_dump(mode="json", by_alias=True, exclude_none=True))
    print(json.dumps(seen))


asyncio.run(main(*map(json.loads, sys.argv[1:])))
