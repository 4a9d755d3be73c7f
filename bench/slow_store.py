"""A read-only S3 that adds 20 ms to each request and counts them: python slow_store.py FOLDER PORT

It sends files straight from the page cache. A real server behind a delaying proxy
would take most of the processors, and every contender would be measured waiting for it.
"""

import asyncio
import contextlib
import json
import sys
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import unquote

DELAY_SECONDS = 0.020
MODIFIED = "Mon, 01 Jan 2024 00:00:00 GMT"


async def _serve_connection(root: Path, totals: dict[str, int], reader: Any, writer: Any) -> None:
    with contextlib.suppress(asyncio.IncompleteReadError, ConnectionError), contextlib.closing(writer):
        while True:
            first, *lines = (await reader.readuntil(b"\r\n\r\n")).decode().strip().split("\r\n")
            method, target, _ = first.split()
            if target == "/totals":
                writer.write(b"HTTP/1.0 200 OK\r\n\r\n" + json.dumps(totals).encode())
                return
            await asyncio.sleep(DELAY_SECONDS)
            path = root / unquote(target.split("?")[0]).lstrip("/")
            size = path.stat().st_size
            asked = dict(line.lower().split(": ", 1) for line in lines).get("range")
            low, high = asked.removeprefix("bytes=").split("-") if asked else ("0", "")
            start = int(low) if low else max(size - int(high), 0)
            end = min(int(high) + 1, size) if low and high else size
            status = f"206 Partial Content\r\nContent-Range: bytes {start}-{end - 1}/{size}" if asked else "200 OK"
            headers = f'Content-Length: {end - start}\r\nETag: "1"\r\nLast-Modified: {MODIFIED}\r\nAccept-Ranges: bytes'
            writer.write(f"HTTP/1.1 {status}\r\n{headers}\r\n\r\n".encode())
            totals["requests"] += 1
            if method == "GET":
                totals["bytes"] += end - start
                with open(path, "rb") as file:
                    await asyncio.get_running_loop().sendfile(writer.transport, file, start, end - start)


async def _serve(root: Path, port: int) -> None:
    handler = partial(_serve_connection, root, {"requests": 0, "bytes": 0})
    await (await asyncio.start_server(handler, "127.0.0.1", port, backlog=512)).serve_forever()


if __name__ == "__main__":
    asyncio.run(_serve(Path(sys.argv[1]), int(sys.argv[2])))
