"""guard-dangerous checks typed text where hooks see it, and else keeps the agent from typing it.

These commands are only given to the guard. Never run them.
"""

import pytest

from hookpm_runtime import dialects
from hookpm_runtime.dialects.samples import samples

OPENS = {
    "interactive.shell": """
        bash
        /bin/zsh -l
        cd api && exec sh -i
        env A=b bash --norc
        bash -s
        bash -c 'npm ci; bash'
        cat | bash
        sudo -i
        sudo su - postgres
        ssh -p 2222 -i key dev@example.test
        ssh -t example.test bash
        docker exec -it web sh
        docker compose up -d && docker compose exec web bash
        docker run --rm -it ubuntu:24.04
        kubectl exec -it web -- /bin/bash
        pwsh -NoLogo
        pwsh -NoExit -Command 'cd api'
        cmd
        poetry shell
        tmux attach -t work
        tmux
        script -q /dev/null
        screen -S work
        wsl
        wsl.exe ~ -d Ubuntu
        sudo chroot /mnt
        doas -s
        vagrant ssh
        adb -s phone shell
    """,
    "interactive.database": """
        psql
        psql "$DATABASE_URL"
        psql -Ualice -h localhost -d files
        sudo -u postgres psql shop
        docker compose exec db psql -U app
        mysql -uroot -psecret shop
        sqlite3 app.db
        python3 -m sqlite3 app.db
        sqlite3 -header -cmd .tables app.db
        duckdb -csv shop.duckdb
        redis-cli -h cache -p 6380
        mongosh mongodb://localhost/shop
        sqlcmd -S localhost -U sa
        python manage.py dbshell
        bin/rails dbconsole
    """,
    "interactive.interpreter": """
        python3
        .venv/bin/python3.12 -q
        uv run python
        python -i setup_data.py
        python -m pdb app.py
        python -m IPython
        ipython
        node
        npx tsx
        irb
        python3 -m asyncio
        python -m code
        bun repl
        node inspect app.js
        iex -S mix
        erl
        ghci Main.hs
        gdb ./a.out
        lldb ./a.out
        R --vanilla
        julia --project=.
        lein repl
        php -a
        python manage.py shell
        bundle exec rails console
        php artisan tinker
    """,
    "": """
        bash run.sh
        bash -lc 'npm test'
        bash -n run.sh; bash --version; command -v bash; which python3
        echo ls | bash
        git show HEAD:run.sh | bash
        bash < run.sh
        bash -c ''
        sudo -i whoami; sudo -v
        ssh example.test uptime; ssh -T git@example.test; ssh -NL 80:a:80 example.test; ssh -V
        docker exec -it web ls; docker run -dit ubuntu bash; docker run -it --rm shop
        docker run --rm -i python:3 python -c 'print(1)'
        pwsh -File run.ps1; pwsh -Version; cmd /c dir
        tmux new -d -s dev 'npm start'; tmux ls; poetry install
        psql -Atc 'select 1'; psql -f schema.sql; psql -l; psql shop < dump.sql; psql --version
        pg_dump a | psql b
        docker compose exec -T db psql shop < dump.sql
        mysql -uroot -psecret -e 'select 1'; mysql --execute='select 1'; mysql -V
        sqlite3 app.db .tables; sqlite3 -version; duckdb -c 'select 1'
        redis-cli ping; redis-cli -n 2 --scan; mongosh --eval 'db.a.find()'; mongosh shop seed.js
        python3 app.py -i input; python -m pytest -i; python3 -V; python -c 'print(1)'
        node app.js; node -v; node --test; perl -i -pe s/a/b/ x; ruby -v; php -S localhost:80
        python manage.py shell -c 'print(1)'; python manage.py migrate; rails db:migrate
        python -c 'import subprocess; subprocess.run(["bash"], input=b"ls")'
        ls *.sh | xargs bash
        script -qc 'npm test' /dev/null; script -q /dev/null npm test
        script --version; ./script build; bin/r test
        screen -dmS dev npm start; screen -ls; screen -wipe; chroot /mnt ls; doas ls
        wsl -l -v; wsl --status; wsl -d Ubuntu ls; wsl -e ls; vagrant ssh -c ls; adb shell ls
        python -m sqlite3 app.db 'select 1'; python -m sqlite3 -v; python -m asyncio ps 1; code .
        echo 'select 1' | python -m sqlite3 app.db; bun run repl.ts; bun test; node inspect.js
        gdb -batch -ex run ./a.out; gdb -ex bt -ex quit a core; lldb -b a; iex -v; ghci -e 1
        erl -noshell -s init stop; R -e 1; R CMD check .; julia a.jl; julia -e 1; lein test
        npm run dev; npm init; git add -p
    """,
}


@pytest.fixture
def rule(lab, package):
    usual = package("guard-dangerous")

    def judge(host, command, tool=None, **config):
        guard = package("guard-dangerous", **config) if config else usual
        payload = samples(host, "preToolUse", guard.root, command=command)[0].payload
        payload |= {"tool_name": tool} if tool else {}
        outcome = guard.runner.run(dialects.get(host), "preToolUse", payload, root=guard.root)
        assert not any(result.failure for result in outcome.results)
        return outcome.answer.rule

    return judge


@pytest.mark.parametrize("expected", OPENS)
def test_a_program_that_waits_for_typing_is_denied_on_codex(rule, expected):
    found = {line: rule("codex", line.strip()) for line in OPENS[expected].strip().splitlines()}
    assert {line: other for line, other in found.items() if other != expected} == {}


def test_a_heredoc_is_not_typing(rule):
    for program in ("bash", "psql shop", "python3 -", "node", "ssh example.test"):
        assert not rule("codex", f"{program} <<'END'\nselect\nEND")


def test_only_hosts_that_hide_typing_deny_it_and_the_rules_can_be_switched_off(rule):
    hosts = ("copilot", "claude", "codex", "gemini", "cursor", "vscode")
    assert [host for host in hosts if rule(host, "psql")] == ["codex", "cursor"]
    assert not rule("codex", "psql", off=["interactive.database"])
    assert not rule("codex", "psql scratch", allow=["psql scratch"])


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("git reset --hard", "git.reset-hard"),
        ("DROP TABLE users;", "databases.drop"),
        ("begin; delete from users; commit;", "databases.all-rows"),
        ("FLUSHALL", "databases.flush"),
        ("db.users.drop()", "databases.drop"),
        ("os.system('git reset --hard')", "git.reset-hard"),
        ("import shutil; shutil.rmtree('/etc')", "files.system"),
        ("delete from users where id = 1;", ""),
        ("truncate -s 0 absent.log", ""),
        ("echo drop table users", ""),
        ("it's fine", ""),
        ("y", ""),
    ],
)
def test_text_that_vs_code_types_is_checked_for_any_program_that_may_read_it(rule, text, expected):
    assert rule("vscode", text, tool="send_to_terminal") == expected
