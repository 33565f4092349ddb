import json
import os
import shutil
import socket
from pathlib import Path

import pytest

from support.scripted_model import ScriptedModel

INSTALLED = Path(__file__).parents[2] / ".agents/node_modules/.bin"
KEY = "made-up-key-for-the-scripted-model"
CART = {
    ".gitignore": "__pycache__/\n",
    "cart.py": "def average(prices):\n    return sum(prices) / len(prices)\n",
    "test_cart.py": "import cart\n\nassert cart.average([]) == 0\n",
}
_NODE = shutil.which("node")


@pytest.fixture
def model(world):
    assert [name for _, name in socket.if_nameindex()] == ["lo"], "run these through `make test-agents`"
    (world.bin / "node").symlink_to(_NODE)
    world.commit(CART)
    server = ScriptedModel()
    yield server
    server.shutdown()


def _install(world, name, **variables):
    (world.bin / name).symlink_to((INSTALLED / name).resolve())
    world.environment |= variables | {"SHELL": str(world.bin / "bash")}
    os.environ.update(world.environment)


@pytest.fixture
def claude(world, model):
    """Real Claude Code, logged in with a made-up key, in a project that it trusts."""
    quiet = ("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "DISABLE_TELEMETRY", "DISABLE_ERROR_REPORTING")
    quiet += ("DISABLE_AUTOUPDATER", "CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL")
    _install(world, "claude", ANTHROPIC_API_KEY=KEY, ANTHROPIC_BASE_URL=model.url, **dict.fromkeys(quiet, "1"))
    state = {
        "hasCompletedOnboarding": True,
        "customApiKeyResponses": {"approved": [KEY[-20:]], "rejected": []},
        "projects": {str(world.project): {"hasTrustDialogAccepted": True}},
    }
    world.write({".claude.json": json.dumps(state)}, cwd=world.root / "home")
    return "claude"


@pytest.fixture
def codex(world, model):
    """Real Codex, with the scripted model as its provider, in a project that it trusts."""
    _install(world, "codex", SCRIPTED_KEY=KEY)
    off = "check_for_update_on_startup analytics.enabled feedback.enabled features.plugins features.apps"
    config = [
        'model_provider = "scripted"',
        'otel.metrics_exporter = "none"',
        "tui.screen_reader_detection_done = true",  # as after its first run
        *(f"{name} = false" for name in (*off.split(), "features.daemon_updates")),
        f'model_providers.scripted = {{ name = "scripted", base_url = "{model.url}/v1", env_key = "SCRIPTED_KEY", supports_standalone_web_search = true }}',
        f'[projects."{world.project}"]\ntrust_level = "trusted"\n',
    ]
    world.write({".codex/config.toml": "\n".join(config)}, cwd=world.root / "home")
    return "codex"


@pytest.fixture
def gemini(world, model):
    """Real Gemini CLI, logged in with a made-up key, in a project that it trusts."""
    _install(world, "gemini", GEMINI_API_KEY=KEY, GOOGLE_GEMINI_BASE_URL=model.url)
    settings = {
        "security": {"auth": {"selectedType": "gemini-api-key"}},
        "privacy": {"usageStatisticsEnabled": False},
        "telemetry": {"enabled": False},
        "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
        "model": {"name": "gemini-2.5-pro"},
    }
    files = {
        ".gemini/settings.json": "// Comments are allowed here.\n" + json.dumps(settings),
        ".gemini/trustedFolders.json": json.dumps({str(world.project): "TRUST_FOLDER"}),
    }
    world.write(files, cwd=world.root / "home")
    return "gemini"


@pytest.fixture(params=["claude", "codex", "gemini"])
def route(request):
    return request.getfixturevalue(request.param)


def kimi(world, url):
    (world.bin / "node").unlink()
    (world.bin / "node").symlink_to((INSTALLED / "node").resolve())  # it needs Node 24
    return {
        "KIMI_MODEL_NAME": "scripted",
        "KIMI_MODEL_PROVIDER_TYPE": "openai",
        "KIMI_MODEL_BASE_URL": url,
        "KIMI_MODEL_API_KEY": KEY,
        "KIMI_DISABLE_TELEMETRY": "1",
    }


def grok(world, url):
    settings = f"""
        models.default = "scripted"
        model.scripted = {{ model = "scripted", base_url = "{url}", api_key = "{KEY}" }}
    """
    world.write({".grok/config.toml": settings}, cwd=world.root / "home")
    return {"XAI_API_KEY": KEY}


def opencode(world, url, name="opencode"):
    provider = {
        "npm": "@ai-sdk/openai-compatible",
        "options": {"baseURL": url, "apiKey": KEY},
        "models": {"scripted": {}},
    }
    settings = {"model": "local/scripted", "provider": {"local": provider}}
    world.write({f".config/{name}/{name}.json": json.dumps(settings)}, cwd=world.root / "home")
    return {f"{name.upper()}_DISABLE_MODELS_FETCH": "1"}


def mimo(world, url):
    return opencode(world, url, "mimocode")


@pytest.fixture
def install(request, world, model):
    """Sets any of the real CLIs up by its name."""
    by_profile = {set_up.__name__: set_up for set_up in (kimi, grok, opencode, mimo)}

    def install(name):
        if name in by_profile:
            _install(world, name, **by_profile[name](world, f"{model.url}/v1"))
        else:
            request.getfixturevalue(name)

    return install
