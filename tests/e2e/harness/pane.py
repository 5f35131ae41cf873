"""A program on a terminal, as tmux shows it."""
import re
import shlex

from .process import PATIENCE, wait_until


class Pane:
    """Has a tmux server to itself. The screen stays readable after the program has ended."""

    def __init__(self, lab, argv, width, height, env):
        self._lab = lab
        self._socket = lab.fresh_path("tmux")
        self._code = lab.fresh_path("code")
        # The shell outlives Ctrl-C by a handler, which unlike an ignored signal is not inherited.
        line = f"trap : INT QUIT; {shlex.join(map(str, argv))}; echo $? >{self._code}; exec sleep infinity"
        self.tmux("new-session", "-d", "-x", width, "-y", height, "bash", "-c", line, env=env)

    def tmux(self, *words, env=None):
        return self._lab.run("tmux", "-u", "-f", "/dev/null", "-S", self._socket, *words,
                             env=env, check=True).out

    def screen(self, escapes=False, history=False):
        """`escapes` keeps colours and attributes; `history` adds what has scrolled off."""
        return self.tmux("capture-pane", "-p", *(["-e"] * escapes), *(["-J", "-S", "-"] * history))

    def keys(self, *keys):
        """In the words of send-keys: "q", "Enter", "C-c"."""
        self.tmux("send-keys", *keys)

    def resize(self, width, height):
        self.tmux("resize-window", "-x", width, "-y", height)

    def wait_for(self, pattern, timeout=PATIENCE):
        """Returns the screen once it has the regular expression."""
        __tracebackhide__ = True

        def showing():
            screen = self.screen()
            return re.search(pattern, screen, re.MULTILINE) and screen

        return wait_until(showing, f"{pattern!r} on the screen", timeout, interval=0.1)

    def wait(self, timeout=PATIENCE):
        """Returns the program's exit code."""
        return int(wait_until(lambda: self._code.exists() and self._code.read_text(), "its end", timeout))
