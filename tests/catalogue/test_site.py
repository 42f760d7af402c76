"""The catalogue site in real Chromium, from a folder and from a web server."""

import base64
import json
import shutil
from urllib.parse import quote

import pytest
from playwright.sync_api import expect

from hookpm.catalogue.site import commands, pages, published
from hookpm.model import Listing
from support.lab import Lab, archived, shell_package, write
from support.programs import PROJECT
from support.servers import file_server

MARKUP = "</script><img src=x onerror=alert(1)>"
DOT = base64.b64decode("R0lGODlhAQABAAAAACH5BAEKAAEALAAAAAABAAEAAAICTAEAOw==")
NOISY = {
    **shell_package(
        "noisy",
        script=f"echo '{MARKUP}' \u202e {'x' * 400}",
        extra=f'description = "{MARKUP}"\ntags = ["{MARKUP}"]',
    ),
    "README.md": f"""
        # noisy

        {MARKUP} <script>alert(1)</script> &#x202e;

        [code](run.sh) [script](javascript:alert(1)) [file](//127.0.0.1:9/x) [up](../../index.json)
        ![badge](http://127.0.0.1:9/badge.png) ![dot](dot.gif)

        | left | right |
        |:--|--:|
        | {"wide" * 50} | 2 |

        ```"><img src=x>
        {MARKUP}
        ```
    """,
    "dot.gif": DOT,
}


@pytest.fixture(scope="module")
def index(tmp_path_factory):
    lab = Lab(tmp_path_factory.mktemp("site"))
    folder = lab.root / "Ana's hooks é"
    built_in = (path.parent for path in PROJECT.glob("registry-index/packages/*/hook.toml"))
    others = {"noisy": NOISY, "on-error": shell_package("on-error", event="errorOccurred")}
    others = [write(lab.root / name, files) for name, files in others.items()]
    lab.hookpm("publish", *built_in, *others, "--index", folder, "--no-check")
    return folder


@pytest.fixture(scope="module", params=["file", "http"])
def base(request, index):
    with file_server(index.parent) as server:
        yield index.as_uri() if request.param == "file" else f"{server.url}/{quote(index.name)}"


def test_search_and_open_by_keyboard_then_go_back(page, base):
    page.goto(f"{base}/index.html")
    page.keyboard.press("/")
    page.keyboard.type("secerts")
    page.keyboard.press("ArrowDown")
    expect(page.get_by_role("link", name="guard-secrets")).to_be_focused()
    page.keyboard.press("Enter")
    expect(page.locator("h1")).to_contain_text("guard-secrets")
    page.go_back()
    expect(page.get_by_role("searchbox")).to_have_value("secerts")
    expect(page.locator(".card a").first).to_have_text("guard-secrets")


def test_filters_combine_and_are_stored_in_the_url(page, base):
    page.goto(f"{base}/index.html")
    everything = page.locator(".card").count()
    page.get_by_label("Event").select_option("preToolUse")
    page.get_by_label("Tag").select_option("budget")
    page.reload()
    expect(page.locator(".card a")).to_have_text(["guard-limits"])
    page.get_by_role("button", name="Bundles").click()
    expect(page.get_by_text("No packages found")).to_be_visible()
    page.get_by_role("button", name="Clear").click()
    expect(page.locator(".card")).to_have_count(everything)


def test_the_copied_command_installs_the_package(page, base, lab):
    page.goto(f"{base}/site/packages/noisy.html")
    page.get_by_role("button", name="Copy").click()
    expect(page.get_by_role("button", name="Copied")).to_be_visible()
    lab.run("bash", "-ec", page.evaluate("navigator.clipboard.readText()") + " --yes")
    assert "run.sh" in archived("noisy", lab.repo)


def test_back_undoes_a_filter_or_a_whole_query_and_the_skip_link_keeps_them(page, base):
    page.goto(f"{base}/index.html")
    page.get_by_role("searchbox").press_sequentially("guard")
    page.get_by_label("Host").select_option("claude")
    page.get_by_role("link", name="Skip to").press("Enter")
    expect(page.locator("main")).to_be_focused()
    assert page.url.endswith("#q=guard&host=claude")
    page.go_back()
    expect(page.get_by_label("Host")).to_have_value("")
    expect(page.get_by_role("searchbox")).to_have_value("guard")
    page.go_back()
    expect(page.get_by_role("searchbox")).to_have_value("")
    assert page.url == f"{base}/index.html"


def test_back_and_all_packages_return_to_the_same_place(page, index, tmp_path):
    listings = [Listing(f"a-{n:03}", "1", "", "Tidy.", events=("agentStop",)) for n in range(100)]
    listings.append(listings[0]._replace(name="noisy"))
    write(tmp_path, dict(published.front_files(listings, commands.this_site(None))))
    shutil.copytree(index / "site/packages", tmp_path / "site/packages")
    page.goto((tmp_path / "index.html").as_uri() + "#q=tidy")
    page.get_by_role("button", name="Show more").click()
    for go_back in (page.go_back, page.get_by_role("link", name="All packages").click):
        page.get_by_role("link", name="noisy").click()
        expect(page.locator("h1")).to_contain_text("noisy")
        go_back()
        expect(page.get_by_role("searchbox")).to_have_value("tidy")
        expect(page.get_by_role("link", name="noisy")).to_be_in_viewport()


@pytest.mark.parametrize(
    ("name", "host", "mark", "summary", "note"),
    [
        ("audit-log", "claude", "partly", "7 of 8 hooks", "has no errorOccurred event"),
        ("audit-log", "codex", "partly", "of 8 hooks", "stops it after 3 s"),
        ("baseline", "claude", "partly", " hooks", "audit-log:"),
        ("guard-secrets", "claude", "partly", "with", "a command that fails"),
        ("on-error", "claude", "absent", "does not run", "has no errorOccurred event"),
    ],
)
def test_a_page_says_what_does_not_work_on_a_host(page, index, name, host, mark, summary, note):
    page.goto(f"{index.as_uri()}/site/packages/{name}.html")
    item = page.locator(".hosts li", has=page.get_by_text(host, exact=True))
    expect(item).to_have_class(mark)
    item.locator("summary", has_text=summary).click()
    expect(item.get_by_text(note).first).to_be_visible()


def test_a_plugins_page_has_every_limit_and_note_of_info(page, lab):
    entry = {"type": "command", "command": 'echo A=1 >> "$CLAUDE_ENV_FILE"'}
    hooks = {event: [{"hooks": [entry]}] for event in ("SessionStart", "SessionEnd")}
    files = {
        ".claude-plugin/plugin.json": json.dumps({"name": "env", "version": "1.0.0"}),
        "hooks/hooks.json": json.dumps({"hooks": hooks}),
    }
    plugin = write(lab.root / "env", files)
    lab.hookpm("publish", plugin, "--index", lab.root / "index")
    info = lab.json("info", plugin)
    assert info["caveats"] and info["hosts"]["codex"]
    page.goto((lab.root / "index/site/packages/env.html").as_uri())
    for note in (*info["caveats"], *info["hosts"]["codex"]):
        expect(page.locator("main")).to_contain_text(note)


def test_the_host_filter_keeps_what_runs_in_part(page, index):
    page.goto(f"{index.as_uri()}/index.html#host=claude")
    for name in ("audit-log", "baseline"):
        card = page.locator(".card", has=page.get_by_role("link", name=name))
        expect(card).to_contain_text("limited on claude")
    expect(page.get_by_role("link", name="on-error")).to_have_count(0)


def test_protect_secrets_finds_the_guard(page, index):
    page.goto(f"{index.as_uri()}/index.html#q=protect+secrets")
    expect(page.locator(".card a").first).to_have_text("guard-secrets")


def test_only_tags_that_lead_to_a_hook_are_offered(page, tmp_path):
    listings = [
        Listing("near", "1", "", "", ("git",), ("agentStop",)),
        Listing("far", "1", "", "", ("git", "cooking")),
    ]
    write(tmp_path, dict(published.front_files(listings, commands.this_site(None))))
    page.goto((tmp_path / "index.html").as_uri() + "#tag=git")
    expect(page.locator("#tag option")).to_have_text(["Any", "git"])
    expect(page.locator(".card a")).to_have_text(["near", "far"])
    expect(page.locator(".card").last).to_contain_text("may have no hooks")


@pytest.mark.parametrize("made_by", ["publish", "browse"])
def test_links_reach_dependencies_and_other_readmes(page, lab, made_by):
    links = "[code](../b/run.sh) [use](../b/README.md#use) [limits](../guard-limits/) [c](../c)"
    first = shell_package("a", extra='[dependencies]\nguard-limits = "*"\nelsewhere = "*"')
    first = write(lab.root / "a", {**first, "README.md": links})
    second = write(lab.root / "b", {**shell_package("b"), "README.md": "Intro\n## Use"})
    for folder in (first, second):
        lab.hookpm("publish", folder, "--index", lab.root / "index", "--no-check")
    front = (lab.root / "index/index.html").as_uri()
    if made_by == "browse":
        write(lab.repo, {"hookpm.toml": 'registries.team.index = "../index"'})
        front = lab.hookpm("browse", "--registry", "team", "--output", "out").stdout.strip()
    page.goto(front)
    page.get_by_role("link", name="a", exact=True).click()
    expect(page.locator(".notice:visible")).to_contain_text("needs elsewhere")
    expect(page.locator("#readme a[href]")).to_have_text(["code", "use", "limits"])
    for link, target, text in [
        ("code", "details[open]", "run.sh"),
        ("use", ":target", "Use"),
        ("limits", "h1", "guard-limits"),
        ("guard-limits", ".command", "hookpm install builtin/guard-limits"),
    ]:
        page.get_by_role("link", name=link, exact=True).click()
        expect(page.locator(target)).to_contain_text(text)
        page.go_back()


def test_a_phone_shows_hosts_first_and_a_file_from_its_first_line(page, index):
    page.set_viewport_size({"width": 390, "height": 844})
    page.goto(f"{index.as_uri()}/site/packages/guard-limits.html")
    assert page.locator(".hosts").bounding_box()["y"] < page.locator("#readme").bounding_box()["y"]
    page.mouse.wheel(0, 10**6)
    expect(page.locator("footer")).to_be_in_viewport()
    file = page.locator("#file-guard_limits\\.py")
    file.locator("summary").click()
    expect(file.locator(".line").first).to_be_in_viewport()


def test_a_phone_shows_each_filters_whole_value(page, tmp_path):
    listings = [Listing("a", "1", name, "", (), ("userPromptSubmitted",)) for name in ("x", "y")]
    write(tmp_path, dict(pages.front_files(listings, lambda _: "{}.html")))
    page.set_viewport_size({"width": 390, "height": 844})
    page.goto((tmp_path / "index.html").as_uri() + "#event=userPromptSubmitted")
    expect(page.get_by_label("Registry")).to_be_visible()
    spare_width = """select => {
        const style = getComputedStyle(select);
        const pen = Object.assign(new OffscreenCanvas(1, 1).getContext("2d"), { font: style.font });
        const padding = parseFloat(style.paddingLeft) + parseFloat(style.paddingRight);
        return select.clientWidth - padding - pen.measureText(select.value).width;
    }"""
    assert page.get_by_label("Event").evaluate(spare_width) >= 0


def test_package_text_is_escaped(page, base):
    page.goto(f"{base}/index.html#q=noisy")
    expect(page.locator(".card p")).to_have_text(MARKUP)
    page.locator(".card a").click()
    readme = page.locator("#readme")
    expect(readme).to_contain_text(f"{MARKUP} <script>alert(1)</script> \\u202e")
    expect(readme).to_contain_text("[badge]")
    expect(readme.locator("pre code")).to_have_text(MARKUP)
    expect(page.locator("main img")).to_have_js_property("naturalWidth", 1)
    expect(readme.locator("a[href]")).to_have_text(["code"])
    readme.get_by_role("link").click()
    expect(page.locator("details[open]")).to_contain_text(f"echo '{MARKUP}' \\u202e")


def test_a_phone_never_scrolls_sideways(page, index):
    page.set_viewport_size({"width": 320, "height": 640})
    paths = ["index.html", "site/packages/noisy.html", "site/packages/guard-limits.html"]
    for path in paths:
        page.goto(f"{index.as_uri()}/{path}#file-run.sh")
        assert page.evaluate("document.documentElement.scrollWidth") <= 320, path


def test_the_theme_follows_the_system_until_it_is_switched(page, base):
    dark, light = "rgb(13, 18, 19)", "rgb(248, 250, 249)"
    page.emulate_media(color_scheme="dark")
    page.goto(f"{base}/index.html")
    expect(page.locator("body")).to_have_css("background-color", dark)
    page.get_by_role("button", name="light and dark").click()
    page.locator(".card a").first.click()
    expect(page.locator(".intro")).to_be_visible()
    expect(page.locator("body")).to_have_css("background-color", light)


def test_a_large_index_is_not_downloaded_and_needs_no_site_of_its_own(page, lab):
    about = f'description = "{MARKUP}"'
    folders = [write(lab.root / f"p{n}", shell_package(f"p{n}", extra=about)) for n in range(201)]
    lab.hookpm("publish", *folders, "--index", lab.root / "index", "--no-site")
    with file_server(lab.root / "index") as server:
        write(lab.repo, {"hookpm.toml": f'registries.big.index = "{server.url}"'})
        page.goto(lab.hookpm("browse", "--output", "out").stdout.strip() + "#q=p77")
    assert not any("archives" in request.path for request in server.requests)
    page.get_by_role("link", name="p77").click()
    expect(page.locator("h1")).to_have_text("p77 1.0.0")
    expect(page.locator("#description")).to_have_text(MARKUP)
    install = f"hookpm install p77 --index {server.url}"
    expect(page.locator("code")).to_have_text([install, f"{install} --dry-run"])
    expect(page.locator("#own")).to_have_attribute("href", f"{server.url}/site/packages/p77.html")


def test_5000_packages_are_searched_and_drawn_a_page_at_a_time(page, tmp_path):
    listings = [
        Listing(f"hook-{n}", "1.0", "", f"Checks item{n}x.", (("guard", "audit")[n % 2], f"t{n}"))
        for n in range(5000)
    ]
    listings = [listing._replace(events=("preToolUse",)) for listing in listings]
    write(tmp_path, dict(published.front_files(listings, commands.this_site(None))))
    page.goto((tmp_path / "index.html").as_uri() + "#tag=t4999")
    expect(page.locator(".card a")).to_have_text(["hook-4999"])
    page.get_by_role("button", name="Clear").click()
    expect(page.get_by_role("status")).to_have_text("5,000 packages")
    page.get_by_role("button", name="Show all 2,500").first.click()
    page.get_by_role("button", name="Show more").click()
    expect(page.locator(".card")).to_have_count(120)
    page.get_by_label("Tag").select_option("t0")
    page.go_back()
    expect(page.locator(".card")).to_have_count(120)
    page.get_by_role("searchbox").fill("itme4242x")
    expect(page.locator(".card a")).to_have_text(["hook-4242"])
