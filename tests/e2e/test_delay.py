"""--delay and --jitter make a slow network, and nothing worse."""
import json
import re

from harness import MONITOR, RAA


def test_every_message_is_in_flight_for_the_delay_and_nobody_overlaps(lab):
    group = lab.group(3, "--delay", "60ms", "--jitter", "100ms", "--hold", "10ms", "--rest", "0", "-v",
                      loop=True, lease="2s")
    lab.run(MONITOR, "--record", "run.jsonl", "--entries", 6, group[0].address, check=True)
    events = list(map(json.loads, (lab.dir / "run.jsonl").read_text().splitlines()))
    sent = {(it["incarnation"], it["peer"], it["number"]): it for it in events if it.get("event") == "send"}
    flights = [it["time_us"] - send["time_us"] for it in events if it.get("event") == "receive"
               if (send := sent.get((it["peer"], it["incarnation"], it["number"])))]
    assert min(flights) >= 59_000  # each node read its wall clock once, at its start
    assert max(flights) > 80_000

    told = lab.run(MONITOR, "--explain", "--replay", "run.jsonl", check=True).out
    assert re.search(r"happened before that: \S+ left, and sent REPLY to", told)
    assert "by 60ms to 160ms" in group[0].process.out
    group[0].process.wait_for(r"clock \d+ +receives REPLY for demo \(request t=\d+\) .*: 2 of 2")

    assert group[0].stop() == 0
    group[1].process.wait_for("which said BYE")


def test_the_lease_of_the_group_that_it_joins_limits_the_delay_too(lab):
    member, = lab.group(1, state=True)
    applicant = lab.applicant(member).start("--delay", "1s").process
    assert applicant.wait() == 64
    assert "too long for a lease of 1s" in applicant.err


def test_a_sixth_of_the_lease_is_the_most(lab):
    def check(*options):
        return lab.run(RAA, "-l", lab.port(), "--check", *options)

    assert check("--delay", "400ms", "--jitter", "100ms").code == 0
    refused = check("--delay", "400ms", "--jitter", "101ms")
    assert refused.code == 64 and "at most 500ms" in refused.err and "--lease 4s" in refused.err
    assert check("--delay", "400ms", "--jitter", "101ms", "--lease", "4s").code == 0
