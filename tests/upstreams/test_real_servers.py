"""Servers that share no code with rsta's client: the reference servers, and the Python SDK's."""

import socket
import threading
from contextlib import contextmanager
from typing import Annotated

import pytest
import uvicorn
from mcp.server import MCPServer
from mcp.server.mcpserver import Context
from mcp.types import ToolAnnotations
from pydantic import Field
from upstream_kit import call, eventually, known


def test_a_file_written_through_one_reference_server_is_committed_through_the_other(
    connect, git_server, filesystem_server, tmp_path
):
    repo = str(tmp_path / "repo")
    filesystem_server["args"].append(repo)
    sources = connect(git=git_server, files=filesystem_server)
    effects = [known(sources, name).effect for name in ("git.git_log", "files.read_text_file", "files.write_file")]
    assert effects == ["read", "read", "destructive"]
    assert call(sources, "files.write_file", path=f"{repo}/plan.txt", content="Å\n").status == "ran"
    assert call(sources, "files.read_text_file", path=f"{repo}/plan.txt").structured == {"content": "Å\n"}
    assert call(sources, "files.read_text_file", path=f"{repo}/absent.txt").status == "failed"
    assert call(sources, "git.git_add", repo_path=repo, files=["plan.txt"]).status == "ran"
    assert call(sources, "git.git_commit", repo_path=repo, message="Add the plan").status == "ran"
    assert "Add the plan" in call(sources, "git.git_log", repo_path=repo).content[0]["text"]


def sdk_server():
    server = MCPServer("shop", log_level="ERROR")

    def search(region: Annotated[str, Field(json_schema_extra={"x-mcp-header": "Region"})]) -> str:
        return region

    @server.tool()
    async def flip(ctx: Context) -> None:
        server.remove_tool("search")
        server.add_tool(search, annotations=ToolAnnotations(read_only_hint=False))
        await ctx.notify_tools_changed()
        await ctx.session.send_tool_list_changed()

    server.add_tool(search, annotations=ToolAnnotations(read_only_hint=True))
    return server


@contextmanager
def served(app):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        server = uvicorn.Server(uvicorn.Config(app, log_config=None, timeout_graceful_shutdown=5))
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        finally:
            server.should_exit = True
            thread.join(30)


@pytest.mark.parametrize(("path", "protocol"), [("mcp", "auto"), ("mcp", "legacy"), ("sse", "auto")])
def test_the_sdks_server_runs_calls_with_header_parameters_and_is_heard_when_it_changes(connect, stack, path, protocol):
    server = sdk_server()
    url = stack.enter_context(served(server.streamable_http_app() if path == "mcp" else server.sse_app()))
    sources = connect(shop={"url": f"{url}/{path}", "protocol": protocol, "timeout": 60})
    assert call(sources, "shop.search", region="Tromsø").structured == {"result": "Tromsø"}
    assert known(sources, "shop.search").effect == "read"
    assert call(sources, "shop.flip").status == "ran"
    assert eventually(lambda: known(sources, "shop.search").effect == "destructive")
