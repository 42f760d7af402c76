"""Drive the real Claude Code, Codex, Gemini CLI and Copilot with a scripted model.

A call that no hook denies really runs: keep its effects inside the lab.
"""

import json
import os
from dataclasses import dataclass

from support import copilot
from support.lab import write
from support.model_server import model_server, sse
from support.programs import npm_package, program


@dataclass
class Transcript:
    requests: list
    output: str

    @property
    def everything(self):
        """Everything that the model was sent, as JSON text."""
        return json.dumps(self.requests, ensure_ascii=False)


def _json(value):
    return "application/json", json.dumps(value)


class Agent:
    """`shell` and `write` build tool calls, and `drive` runs a session that makes them."""

    def offered(self, body):
        """The tools in a request to the model."""
        return body.get("tools")

    def drive(self, lab, *calls, cwd=None, prompt="go", env=None, stdin="", **options):
        pending = list(calls)

        def respond(path, body):
            call = pending.pop(0) if pending and self.offered(body) else None
            return self.reply(path, call, f"id_{len(requests)}")

        with model_server(respond) as (url, requests, _):
            argv, agent_env = self.prepare(lab, url, prompt, **options)
            done = lab.run(*argv, cwd=cwd, env={**agent_env, **(env or {})}, stdin=stdin)
        return Transcript(requests, done.stdout + done.stderr)


class Claude(Agent):
    def binary(self):
        packages = npm_package("@anthropic-ai/claude-code", "2.1.358") / "@anthropic-ai"
        return min(packages.glob("claude-code-*/claude"))  # glibc sorts before musl

    def shell(self, command):
        return "Bash", {"command": command}

    def write(self, path, content):
        return "Write", {"file_path": str(path), "content": content}

    def prepare(self, lab, url, prompt, flags=("--allowedTools", "Bash,Write,Read,Edit")):
        env = {
            "ANTHROPIC_BASE_URL": url,
            "ANTHROPIC_API_KEY": "dummy",
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        }
        return [self.binary(), "-p", prompt, "--permission-mode", "manual", *flags], env

    def reply(self, path, call, reply_id):
        if "count_tokens" in path:
            return _json({"input_tokens": 1})
        block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": "done"}
        if call:
            block = {"type": "tool_use", "id": reply_id, "name": call[0], "input": {}}
            delta = {"type": "input_json_delta", "partial_json": json.dumps(call[1])}
        usage = {"input_tokens": 1, "output_tokens": 1}
        message = {"id": reply_id, "type": "message", "role": "assistant", "model": "scripted"}
        stop = {"stop_reason": "tool_use" if call else "end_turn"}
        return sse(
            [
                {"type": "message_start", "message": {**message, "content": [], "usage": usage}},
                {"type": "content_block_start", "index": 0, "content_block": block},
                {"type": "content_block_delta", "index": 0, "delta": delta},
                {"type": "content_block_stop", "index": 0},
                {"type": "message_delta", "delta": stop, "usage": usage},
                {"type": "message_stop"},
            ]
        )


class Codex(Agent):
    CODE_MODE = ("--dangerously-bypass-hook-trust", "-m", "gpt-6.2-sol")  # These are its `flags`.

    def binary(self):
        packages = npm_package("@openai/codex", "0.177.4") / "@openai"
        return next(path for path in packages.glob("codex-*/vendor/**/codex") if path.is_file())

    def shell(self, command):
        return "exec_command", {"cmd": command, "login": False}

    def write(self, path, content):
        lines = "".join(f"+{line}\n" for line in content.splitlines())
        return "apply_patch", f"*** Begin Patch\n*** Add File: {path}\n{lines}*** End Patch\n"

    def offered(self, body):
        """In code mode, they are an item of the input."""
        items = [item for item in body.get("input", []) if item.get("type") == "additional_tools"]
        return body.get("tools") or [tool for item in items for tool in item["tools"]]

    def configure(self, lab, url="http://127.0.0.1:9", toml=""):
        config = f"""
            model = "gpt-5.5"
            model_provider = "scripted"
            analytics.enabled = false
            projects.{json.dumps(str(lab.repo), ensure_ascii=False)}.trust_level = "trusted"
            [model_providers.scripted]
            name = "scripted"
            base_url = "{url}/v1"
            env_key = "SCRIPTED_KEY"
            wire_api = "responses"
        """
        write(lab.home, {".codex/config.toml": config + toml})

    def prepare(self, lab, url, prompt, flags=("--dangerously-bypass-hook-trust",), toml=""):
        self.configure(lab, url, toml)
        argv = [self.binary(), "exec", prompt, "--sandbox", "danger-full-access", *flags]
        return argv, {"SCRIPTED_KEY": "dummy"}

    def reply(self, path, call, reply_id):
        text = [{"type": "output_text", "text": "done"}]
        item = {"type": "message", "role": "assistant", "id": reply_id, "content": text}
        if call and isinstance(call[1], str):
            item = {"type": "custom_tool_call", "input": call[1]}
        elif call:
            item = {"type": "function_call", "arguments": json.dumps(call[1])}
        if call:
            item.update(call_id=reply_id, name=call[0])
        return sse(
            [
                {"type": "response.created", "response": {"id": reply_id}},
                {"type": "response.output_item.done", "item": item},
                {"type": "response.completed", "response": {"id": reply_id}},
            ]
        )


class Gemini(Agent):
    def binary(self):
        return npm_package("@google/gemini-cli", "0.72.0") / ".bin" / "gemini"

    def shell(self, command):
        return "run_shell_command", {"command": command}

    def write(self, path, content):
        return "write_file", {"file_path": str(path), "content": content}

    def prepare(self, lab, url, prompt, model="gemini-2.5-flash"):
        file = lab.home / ".gemini" / "settings.json"
        settings = json.loads(file.read_text()) if file.exists() else {}
        settings["security"] = {"auth": {"selectedType": "gemini-api-key"}}
        settings["privacy"] = {"usageStatisticsEnabled": False}
        write(file.parent, {file.name: json.dumps(settings)})
        env = {
            "GOOGLE_GEMINI_BASE_URL": url,
            "GEMINI_API_KEY": "dummy",
            "GEMINI_CLI_TRUST_WORKSPACE": "true",
            "GEMINI_CLI_NO_RELAUNCH": "true",  # one Node process, not two
            "PATH": os.pathsep.join([lab.env["PATH"], str(program("node").parent)]),
        }
        flags = ["-m", model, "--approval-mode", "yolo"]
        return [self.binary(), "-p", prompt, *flags], env

    def reply(self, path, call, reply_id):
        if ":countTokens" in path:
            return _json({"totalTokens": 1})
        part = {"functionCall": {"name": call[0], "args": call[1]}} if call else {"text": "done"}
        content = {"role": "model", "parts": [part]}
        reply = {"candidates": [{"content": content, "finishReason": "STOP"}]}
        return sse([reply]) if ":streamGenerateContent" in path else _json(reply)


class Copilot:
    shell = staticmethod(copilot.shell)
    drive = staticmethod(copilot.drive)

    def write(self, path, content):
        return "create", {"path": str(path), "file_text": content}


AGENTS = {"copilot": Copilot(), "claude": Claude(), "codex": Codex(), "gemini": Gemini()}
