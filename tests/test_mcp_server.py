"""Drives the real MCP server through the SDK's client."""

import asyncio
import os
import sys

import pytest
from filelock import FileLock
from mcp import Client, StdioServerParameters

from cli_runner import run_cli, score_as_json
from foreshock.mcp_server.results import DATA_NOTICE, MAX_LIST_LENGTH

MODULE = "def compute_total(prices, discount):\n    subtotal = sum(prices)\n    return subtotal {} discount\n"


def connect_server(path):
    arguments = ["-m", "foreshock", "mcp"]
    return Client(
        StdioServerParameters(command=sys.executable, args=arguments, cwd=path, env=dict(os.environ))
    )


@pytest.fixture
def fix_commit(repo_builder):
    repo_builder.commit("Add the cart", {"cart.py": MODULE.format("+")})
    return repo_builder.commit("Fix the discount sign", {"cart.py": MODULE.format("-")})


def test_the_server_follows_edits_and_commits(repo_builder, fix_commit):
    async def run_session():
        async with connect_server(repo_builder.path) as client:
            tools = {tool.name: tool for tool in (await client.list_tools()).tools}
            assert tools.keys() == {"score_change", "explain_location", "trace_fix", "list_hotspots"}
            assert all(tool.annotations.read_only_hint and tool.output_schema for tool in tools.values())

            updates = []

            async def record_progress(progress, total, message):
                updates.append(message)

            result = await client.call_tool(
                "explain_location", {"path": "cart.py", "line": 2}, None, record_progress
            )
            assert "Reading history" in updates
            assert result.structured_content["fixes"][0]["commit"] == fix_commit
            assert result.content[0].text.startswith(DATA_NOTICE)

            repo_builder.write_files({"cart.py": MODULE.format("+")})
            result = await client.call_tool("score_change")
            assert result.structured_content == score_as_json(cwd=repo_builder.path)
            assert result.structured_content["target"]["uncommitted"]
            assert result.structured_content["findings"][0]["related_commit"] == fix_commit
            assert "\x1b" not in result.content[0].text

            head = repo_builder.commit(
                "Add many files", {f"m{index}.py": f"x = {index}\n" for index in range(60)}
            )
            assessment = (await client.call_tool("score_change")).structured_content
            assert (assessment["change"]["head"], assessment["target"]["uncommitted"]) == (head, False)
            assert len(assessment["files"]) == MAX_LIST_LENGTH
            assert "files" in assessment["notes"][-1]

            trace = (await client.call_tool("trace_fix", {"fix": fix_commit})).structured_content
            assert trace["inducing"][0]["subject"] == "Add the cart"
            hotspots = (await client.call_tool("list_hotspots")).structured_content
            assert hotspots["files"][0]["path"] == "cart.py"

    asyncio.run(run_session())


def test_the_server_survives_a_cancelled_call_and_bad_arguments(repo_builder, fix_commit, tmp_path):
    (tmp_path / "outside.py").write_text("def secret():\n    pass\n")
    store_directory = repo_builder.path / ".git/foreshock"
    store_directory.mkdir()

    async def run_session():
        async with connect_server(repo_builder.path) as client:
            # The call waits for the store's lock, so it is certain to be running when it is cancelled.
            with FileLock(store_directory / "history.lock"):
                call = asyncio.create_task(client.call_tool("score_change"))
                await asyncio.sleep(0.5)
                assert not call.done()
                call.cancel()
                with pytest.raises(asyncio.CancelledError):
                    await call
                assert (await client.list_tools()).tools
            for path in ("absent.py", "../outside.py", str(tmp_path / "outside.py")):
                result = await client.call_tool("explain_location", {"path": path, "line": 1})
                assert result.is_error
                assert "not a committed file" in result.content[0].text
            assert (await client.call_tool("score_change", {"change": "--output=x"})).is_error
            assert (await client.call_tool("score_change")).structured_content["change"]["head"] == fix_commit

    asyncio.run(run_session())


def test_the_server_starts_and_exits_without_a_warning(repo_builder, fix_commit):
    process = run_cli("mcp", cwd=repo_builder.path, input="")
    assert (process.returncode, process.stdout, process.stderr) == (0, "", "")
