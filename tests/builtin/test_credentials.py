"""What counts as a credential. Values here are random, and generated at run time."""

import random
import string
import sys
import time

import pytest

from hookpm_runtime import credentials as secrets
from support.builtin import PACKAGES, TOKEN

RANDOM = random.Random(2)


def random_text(length, alphabet=string.ascii_letters + string.digits):
    return "".join(RANDOM.choices(alphabet, k=length))


KEY, PASSWORD, HEX = "7q" + random_text(30), "vq7Rk2xZp9", "0123456789abcdef"
IN_CODE = (
    'key = os.getenv("API_KEY", "@")',
    "key = os.environ.get('STRIPE_KEY', default='@')",
    'key = os.environ.get(\n    "API_TOKEN",\n    "@",\n)',
    'key = os.getenv("API_KEY") or "@"',
    'const key = process.env.API_KEY || "@";',
    "const key = process.env['API_KEY'] ?? `@`;",
    'const key =\n  process.env.API_KEY ||\n  "@";',
    'key = ENV.fetch("API_KEY") { "@" }',
    "$key = getenv('API_KEY') ?: '@';",
    'env::var("API_KEY").unwrap_or_else(|_| "@".into())',
    'System.getenv().getOrDefault("API_KEY", "@")',
    'Environment.GetEnvironmentVariable("API_KEY") ?? "@"',
    'curl -H "X-Key: ${API_KEY:-@}"',
    ': "${API_KEY:=@}"',
    "API_KEY=${API_KEY-@}",
    "key=${KEY:-@}",
    'key = os.getenv("KEY", "@")',
    'const key = process.env.KEY || "@"',
    "api.key=${API_KEY:@}",
    'const API_KEY: &str = "@";',
    'static API_KEY: &\'static str = "@";',
    'API_KEY: Final[str] = "@"',
    'api_key: str | None = "@"',
    'api_key: SecretStr = SecretStr("@")',
    'api_key: str = Field(default="@")',
    'const apiKey string = "@"',
    'val apiKey: String = "@"',
    'const apiKey: ApiKey = "@";',
    'static const char api_key[] = "@";',
    '#define API_KEY "@"',
    "ENV API_KEY @",
    "ENV KEY @",
    "ARG API_KEY=@",
    "API_KEY ?= @",
    '$env:API_KEY = "@"',
    'req.Header.Set("X-Api-Key", "@")',
    'req.Header.Set("Authorization", "Bearer @")',
    'req.Header.Set("Authorization", "Bearer " + "@")',
    'req.Header.Set("Authorization", "@")',
    'new AuthenticationHeaderValue("Bearer", "@")',
    'API_KEY = (\n    "@"\n)',
    'variable "api_key" {\n  type    = string\n  default = "@"\n}',
    'client.setApiKey("@")',
    'os.Setenv("API_TOKEN", "@")',
    'token := cmp.Or(os.Getenv("API_TOKEN"), "@")',
)
COMMANDS = (
    "sshpass -p @ ssh -p 2222 deploy@@host",
    "sshpass -p'@' scp a host:",
    "docker login -u me -p @ registry.example.test",
    "docker login \\\n  -u me \\\n  -p @",
    "docker login --password=@",
    "echo @ | docker login -u me --password-stdin",
    'echo "@" | sudo -S ls',
    "redis-cli -h cache -a @ ping",
    "/usr/bin/mysql -uroot -p@ shop",
    "mongosh -u me -p @",
    "sqlcmd -S db -U sa -P @",
    "az login -u me -p @",
    "ldapsearch -x -D cn=me -w @",
    "curl -su me:@ https://example.test",
    "smbclient //host/share -U me%@",
    "htpasswd -cb users me @",
    "openssl rsa -in a.pem -passin pass:@",
    "keytool -list -storepass @",
    "gh secret set API_KEY --body @",
    "net use Z: //host/share /user:me @",
    "echo @ | chpasswd",
    "PASS=@ ./deploy",
    "unzip -P @ a.zip",
    "PGPASSWORD=@ psql",
    'ConvertTo-SecureString "@" -AsPlainText -Force',
)


def filled(form, value):
    return "@".join(part.replace("@", value) for part in form.split("@@"))


def wrongly_masked(forms, value, kind, **options):
    results = {form: secrets.mask(filled(form, value), **options) for form in forms}
    return [text for form, text in results.items() if text != filled(form, f"[REDACTED:{kind}]")]


def test_a_key_is_found_as_a_default_a_typed_constant_or_an_argument():
    assert not wrongly_masked(IN_CODE, KEY, "secret")


def test_the_guard_denies_each_of_those_forms(package):
    guard = package("guard-secrets")
    for form in IN_CODE:
        assert guard("preToolUse", edit="app", content=filled(form, KEY)).decision == "deny", form


@pytest.mark.parametrize(
    "value", ["", "your-api-key-here", "OTHER_VARIABLE_NAME_2", KEY[:18] + "…"]
)
def test_the_same_forms_pass_without_a_key(value):
    assert not [form for form in IN_CODE if secrets.find(filled(form, value))]


@pytest.mark.parametrize(
    "password", ["vq7&Rk2xZp9", "vq7Rk2xZp9,w4", "v;q7Rk2&x,Zp9", "q7Rk&Zp=9xw"]
)
@pytest.mark.parametrize("eager", [False, True])
def test_an_unquoted_password_is_masked_whole(password, eager):
    forms = ("DB_PASSWORD=@\r\nDEBUG=1", "db:\n  password: @\n", "PASSWORD=@", "db.password=@")
    assert not wrongly_masked(forms, password, "password", eager=eager)


@pytest.mark.parametrize("secret", ["k8Jq2 xV9pLm3 Zt7Rw4Yb", "k8Jq2,xV9p;Lm3&Zt7<Rw4Yb"])
def test_a_log_masks_a_quoted_secret_whole(secret):
    forms = ('SECRET_KEY="@" run "x"', "run --token '@' x", '{"api_key": "@"}', r'"TOKEN=\"@\" x"')
    assert not wrongly_masked(forms, secret, "secret", eager=True)


def test_a_password_ends_at_the_next_field():
    forms = ("/login?password=@&next=home", "Server=db;Password=@;Encrypt=true", "A_PASS=@&&ls")
    assert not wrongly_masked(forms, PASSWORD, "password")


def test_a_password_is_found_beside_a_users_name():
    forms = (
        *('requests.get(url, auth=("me", "@"))', 'req.SetBasicAuth(user, "@")'),
        *('smtp.login("bot", "@")', 'DriverManager.getConnection(url, "app", "@");'),
        'new NetworkCredential(\n  "bot",\n  "@"\n)',
    )
    assert not secrets.find(f'login("{PASSWORD}"); login("{PASSWORD}", password)')
    assert not wrongly_masked(forms, PASSWORD, "password")


def test_a_password_is_found_in_a_commands_options():
    assert not wrongly_masked(COMMANDS, PASSWORD, "password")
    assert not wrongly_masked(COMMANDS, "hunter", "password", eager=True)
    assert not [form for form in COMMANDS if secrets.find(filled(form, "$PASS"), eager=True)]


def test_the_audit_log_keeps_no_password_from_a_command(lab, package):
    log = package("audit-log")
    for form in COMMANDS:
        log("preToolUse", command=filled(form, "hunter"))
    text = "".join(file.read_text() for file in lab.home.rglob("*.jsonl"))
    assert text.count("[REDACTED:password]") >= len(COMMANDS) and "hunter" not in text


@pytest.mark.parametrize(
    "command",
    [
        "docker run --name mongo -p 27017:27017 mongo",
        "mysql -u root -p shop",
        "sshpass -f pass.txt ssh -p 2222 host",
        "docker login && mkdir -p build",
        "mkdir mongo-data -p && cp -p a b",
        "gh auth login -p https",
        "git push -u origin main",
    ],
)
def test_other_options_are_kept_even_in_a_log(command):
    assert not secrets.find(command, eager=True)


def test_tokens_are_found_by_their_issuers_formats():
    tokens = {
        "doppler-token": "dp.pt." + random_text(43),
        "grafana-token": f"glsa_{random_text(32)}_{random_text(8, HEX)}",
        "postman-key": f"PMAK-{random_text(24, HEX)}-{random_text(34, HEX)}",
        "azure-client-secret": f"{random_text(3)}8Q~{random_text(34)}",
        "terraform-token": f"{random_text(14)}.atlasv1.{random_text(67)}",
        "telegram-token": f"7391046285:AA{random_text(33)}",
        "mailchimp-key": f"{random_text(32, HEX)}-us14",
    }
    for kind, token in tokens.items():
        assert not wrongly_masked(("@", "é '@'\r\n", "use @."), token, kind)


@pytest.mark.parametrize(
    "sample",
    [
        TOKEN[:20] + "…",
        f"xoxb-{random_text(12, string.digits)}-{random_text(10)}...",
        f"sk-ant-api03-{random_text(44)}…",
        f'api_key = "{KEY[:20]}...{KEY[-4:]}"',
        f'api_key = "{KEY[:20]}…{KEY[-4:]}"',
        f"mysql -p{PASSWORD}…",
        "glpat-put-the-token-in-here",
        "sk_live_" + "X" * 24,
        "-----BEGIN " + f"PRIVATE KEY-----\n{random_text(48)}...\n-----END PRIVATE KEY-----",
    ],
)
def test_a_cut_sample_or_a_placeholder_is_no_credential(sample):
    assert not secrets.find(sample)


def test_a_whole_token_before_an_ellipsis_is_a_credential():
    assert secrets.mask(f"Using {TOKEN}...") == "Using [REDACTED:github-token]..."


@pytest.mark.parametrize(
    "unit", ["token=", "password=a", "curl -u ", "mysql ' -p", "://a:", "eyJa1a1a1a1a1-"]
)
def test_repeated_text_is_scanned_quickly(unit):
    start = time.process_time()
    for eager in (False, True):
        secrets.find(unit * (100_000 // len(unit)) + " a1", eager=eager)
    assert time.process_time() - start < 2


def test_an_ordinary_command_needs_no_regular_expression(lab):
    code = (
        "import sys; from hookkit import secrets; "
        "secrets.find('git log --oneline -5 && ls -la src | grep -v build'); "
        "print([name for name in sys.modules if name == 're' or name.endswith('.values')])"
    )
    path = f"{PACKAGES / 'hookkit'}:{PACKAGES.parents[1] / 'src'}"
    assert lab.run(sys.executable, "-BSc", code, env={"PYTHONPATH": path}).stdout == "[]\n"
