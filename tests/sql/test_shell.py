"""The shell, on a terminal."""

import fcntl
import os
import pty
import select
import termios

import pytest

from support.rows import tuples

PATIENCE_SECONDS = 60


class Terminal:
    def __init__(self, serac):
        self.keyboard, screen = pty.openpty()
        serac.environment["TERM"] = "dumb"
        self.process = serac.start(
            stdin=screen,
            stdout=screen,
            stderr=screen,
            start_new_session=True,
            preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0),
        )
        os.close(screen)
        self.unread = b""

    def expect(self, text):
        while text.encode() not in self.unread:
            assert select.select([self.keyboard], [], [], PATIENCE_SECONDS)[0], (text, self.unread)
            self.unread += os.read(self.keyboard, 4096)
        seen, _, self.unread = self.unread.partition(text.encode())
        return seen.decode()

    def type(self, keys, prompt="> "):
        """Keys that come before the editor has taken the terminal over would be read as a whole line."""
        self.expect(prompt)
        while termios.tcgetattr(self.keyboard)[3] & termios.ICANON:
            select.select([], [], [], 0.01)
        os.write(self.keyboard, keys.encode())


@pytest.fixture
def terminal(serac):
    serac.sql("CREATE TABLE db.orders (identifier INT); INSERT INTO db.orders VALUES (41)")
    terminal = Terminal(serac)
    yield terminal
    terminal.process.kill()
    terminal.process.wait()
    os.close(terminal.keyboard)


def test_statements_span_lines_complete_and_are_remembered(serac, terminal):
    terminal.type("FROM db.ord\t\n")
    terminal.type("SELEC\t ident\t + 1 AS answer;\n", "...> ")
    assert "42" in terminal.expect("Done in")
    terminal.type("SELCT 1;\n")
    terminal.expect("did you mean SELECT?")
    terminal.type(".quit\n")
    assert terminal.process.wait() == 0
    assert "identifier" in (serac.folder / ".serac_history").read_text()


def test_ctrl_c_cancels_a_statement_and_commits_nothing(serac, terminal):
    terminal.type("SELECT 6 * 7; INSERT INTO db.orders SELECT max(hash(n) % 7) FROM range(1000000000000000) t(n);\n")
    terminal.expect("Done in")
    os.write(terminal.keyboard, b"\x03")
    terminal.expect("cancelled")
    terminal.type("INSERT INTO db.orders VALUES (2);\n")
    terminal.expect("Inserted 1 row")
    assert sorted(tuples(serac.scan("db.orders"))) == [(2,), (41,)]
