"""The dashboard, as tmux shows it."""
import re

from harness import MONITOR, ROOT, wait_until

COLOUR = re.compile(r"\x1b\[(\d+;)*[34][0-7](;\d+)*m")
SAMPLE = ROOT / "tests/samples/recording-1.jsonl"


def named_group(lab, names, *options, **how):
    group = lab.group(len(names), *options, start=False, **how)
    for node, name in zip(group, names):
        node.options += ["--name", name]
    return group


def test_it_follows_a_group_from_before_it_forms_and_restores_the_terminal(lab):
    group = named_group(lab, "abc", "--hold", "500ms", "--rest", 0, loop=True, lease="2s")
    pane = lab.pane("bash", "-c", f'echo earlier; stty -g; {MONITOR} {group[0].address} && stty -g')
    pane.wait_for("NO NODE YET")
    group[0].start()
    assert len(re.findall("awaited", pane.wait_for(r"NO GROUP YET.*1/3 up"))) == 2
    group[1].start()
    group[2].start()
    screen = pane.wait_for(r"(?s)\A NO OVERLAP.*3/3 up.*HOLDS +(\w) .*next .*holder \1.*█.*enters demo")
    assert "q quit" in screen.splitlines()[23]
    assert COLOUR.search(pane.screen(escapes=True))

    pane.resize(120, 40)
    pane.wait_for(r"\A(.*\n){39}q quit.{100}")
    pane.resize(40, 8)
    pane.wait_for(r"\A NO OVERLAP(.*\n){7}q quit")
    pane.resize(80, 24)
    pane.keys("?")
    pane.wait_for("by vector clock")
    pane.keys("q")
    assert pane.wait() == 0
    earlier, before, *waiting, verdict, after = filter(None, pane.screen(history=True).splitlines())
    assert all(re.match(r"still waiting: \w for demo", line) for line in waiting)
    assert (earlier.strip(), before.strip()) == ("earlier", after.strip())
    assert verdict.startswith("verdict: clean")


def test_the_alarm_stays_after_the_nodes_have_gone_and_needs_no_colour(lab):
    group = named_group(lab, "ab", "-a", "none", "--hold", "200ms", "--rest", 0, loop=True).start()
    pane = lab.pane(MONITOR, group[0].address, env={"NO_COLOR": "1"})
    pane.wait_for(r"\A OVERLAP")
    group.stop()
    # "0/2 up" shows sooner, while the last node is cut off and still holds.
    screen = pane.wait_for(r"(?s)0/2 up.*^a +stopped.*^b +stopped")
    assert re.match(r" OVERLAP.*\n [ab] and [ab] both held demo\n( +[ab] from .* to .*\n){2}", screen)
    assert not COLOUR.search(pane.screen(escapes=True))
    pane.keys("C-c")
    assert pane.wait() == 1


def test_it_shows_a_crash_and_why_a_request_waits(lab):
    a, b, c = named_group(lab, "abc", lease="3s").start().wait_ready()
    pane = lab.pane(MONITOR, a.address)
    holder = a.start_client("lock", "orders", "sleep", 60)
    pane.wait_for(rf"orders +HOLDS +a .* pid {holder.pid}: sleep *$")
    b.start_client("lock", "orders", "sleep", 60)
    pane.wait_for(r"next +b .*behind holder a")
    c.start_client("lock", "orders", "true")
    pane.wait_for(r"then +c .*behind request of b")
    a.kill()
    pane.wait_for(r"(?s)2/3 up.*orders +HOLDS +b .*^a +DOWN[^\n]*×")
    b.kill()
    pane.wait_for(r"(?s)c [^\n]*for a majority.*^c +CUT OFF")
    a.start()
    assert "NO OVERLAP" in pane.wait_for(r"^a +resting ↻1")


def test_it_shows_a_durable_hold_through_a_restart_of_every_node(lab):
    a, b, c = group = named_group(lab, "abc", lease="2s", state=True).start().wait_ready()
    a.client("acquire", "reboot", "--ttl", "1h", "--owner", "web\x1b[2J", check=True)
    held = r"^reboot +HOLDS +a .*owner 'web\\x1b\[2J', 59 min \d\d s left"
    pane = lab.pane(MONITOR, a.address)
    pane.wait_for(held)
    for node in group:
        node.kill()
    group.start().wait_ready()
    waiter = b.start_client("lock", "reboot", "true")
    pane.wait_for(rf"(?s){held}.*next +b [^\n]*behind a durable hold")
    c.client("release", "reboot", "--owner", "web\x1b[2J", check=True)
    assert waiter.wait() == 0
    assert "NO OVERLAP" in pane.wait_for(r"^reboot +free")


def test_it_shows_a_semaphore_by_its_slots_and_what_at_least_keeps(lab):
    a, b, c = named_group(lab, "abc", lease="2s", state=True).start().wait_ready()
    pane = lab.pane(MONITOR, a.address, height=30)
    a.client("acquire", "pool", "--limit", 2, "--ttl", "never", "--owner", "web", check=True)
    b.start_client("lock", "--limit", 2, "pool", "sleep", 60)
    pane.wait_for(r"HOLDS +a .*slot \d of 2 +owner 'web', never expires")
    pane.wait_for(r"HOLDS +b .*slot \d of 2 ")
    c.start_client("lock", "--limit", 2, "pool", "true")
    assert "(slot" not in pane.wait_for(r"next +c .*for one of 2 slots")
    c.client("lock", "--at-least", "1h", "report", "true", check=True)
    pane.wait_for(r"^report +HOLDS +c .*kept by --at-least, 59 min")


def test_it_shows_eventcounts_and_their_waiters(lab):
    a, b = named_group(lab, "ab").start().wait_ready()
    assert a.client("eventcount", "advance", "full").code == 0
    b.start_client("eventcount", "await", "full", 2)
    pane = lab.pane(MONITOR, a.address)
    pane.wait_for(r"^full +1 +[ab] +b for 2$")
    assert a.client("eventcount", "advance", "full").code == 0
    pane.wait_for(r"^full +2 +[ab]$")


def test_it_scrolls_through_many_nodes(lab):
    group = named_group(lab, [f"n{index:02}" for index in range(12)], lease="2s").start()
    pane = lab.pane(MONITOR, group[0].address, height=16)
    assert not re.search(r"^n11", pane.wait_for(r"(?s)12/12 up.* 1-\d of 12.*^n00"), re.MULTILINE)
    pane.keys("End")
    pane.wait_for(r"(?s)-12 of 12.*^n11")


def test_hostile_names_stay_text(lab):
    node, = named_group(lab, ["\x1b[2Jn"]).start().wait_ready()
    pane = lab.pane(MONITOR, node.address, width=120)
    for name in ("\x1b]2;owned\a", 'two\n"lines"', "</script><b>x"):
        node.start_client("lock", "--show-command", name, "sh", "-c", "sleep 60 # \x1b[2J")
    for shown in (r"\x1b]2;owned\x07", r'two\n"lines"', "</script><b>x"):
        pane.wait_for(rf"^{re.escape(shown)} +HOLDS +\\x1b\[2Jn .*# \\x1b\[2J")
    assert "owned" not in pane.tmux("display-message", "-p", "#{pane_title}")


def test_a_replay_shows_how_the_run_ended(lab):
    pane = lab.pane(MONITOR, "--replay", SAMPLE)
    pane.wait_for(r"(?s)NO OVERLAP +3 entries.*replay.*^a +DOWN")
    pane.keys("/", "shared", "Enter")
    wait_until(lambda: "drops a" not in pane.screen() and "enters orders (shared)" in pane.screen())
    pane.keys("q")
    assert pane.wait() == 0
