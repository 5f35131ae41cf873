"""Status and metrics show when the members' lists of clients have drifted apart."""
from harness import Keys, wait_until
from harness.prometheus import scrape

DIFFER = "the lists of clients differ"


def fingerprints(node):
    return [member.get("clients_fingerprint") for member in node.status()["members"]]


def test_a_key_that_one_member_still_lists_shows_everywhere(lab):
    keys = Keys(lab)
    leaver, stayer = keys.make("leaver"), keys.make("stayer", "--prefix", "a/", "--prefix", "b/")
    group = lab.group(3, "--secret-file", keys.secret, start=False)
    lists = [lab.fresh_path("clients") for _ in group]
    lists[0].write_text(leaver.line + stayer.line)
    lists[1].write_text(stayer.line + leaver.line + leaver.line)
    retyped = stayer.line.replace("prefix=a/ prefix=b/", "prefix=b/,prefix=a/x\tPREFIX=a/")
    lists[2].write_bytes(f"# ours\n\n{retyped}{leaver.line}".replace("\n", "\r\n").encode())
    port = lab.port()
    for node, path in zip(group, lists):
        node.start("--clients", path, *(["--metrics", port] if node is group[0] else []))
    first = group.wait_ready()[0]

    def await_shown(wanted):
        return wait_until(lambda: (shown := fingerprints(first)) and all(shown) and wanted(*shown) and shown)

    old, *_ = await_shown(lambda a, b, c: a == b == c)
    assert not first.status()["clients_differ"] and DIFFER not in first.client("status").out
    wait_until(lambda: scrape(port).get("raa_clients_differ") == 0)

    for path in lists[:2]:
        path.write_text(stayer.line)
    new, *_ = await_shown(lambda a, b, c: a == b != c == old)
    for node in group:
        wait_until(lambda: node.status()["clients_differ"])
    wait_until(lambda: all(words in first.client("status").out for words in (DIFFER, "CLIENTS", old, new)))
    info = f'raa_member_clients_info{{member="{group[2].address}",fingerprint="{old}"}}'
    wait_until(lambda: (values := scrape(port)).get("raa_clients_differ") == 1 and values.get(info) == 1)

    for other in stayer.line.replace("prefix=b/ ", ""), stayer.line.replace(" lock ", " admin "):
        lists[2].write_text(other)
        old = await_shown(lambda a, b, c: c not in (old, new))[2]
    lists[2].write_text(stayer.line)
    await_shown(lambda a, b, c: a == b == c == new)

    group[2].restart()  # with no list
    await_shown(lambda a, b, c: c == "none")
    wait_until(lambda: first.status()["clients_differ"])
    group[2].kill()
    wait_until(lambda: fingerprints(first) == [new, new, None] and not first.status()["clients_differ"])


def test_a_list_that_cannot_be_used_shows_until_it_is_mended(lab):
    keys = Keys(lab)
    key = keys.make("web")
    a, b = lab.group(2, *keys.options, start=False)
    port = lab.port()
    a.start("--metrics", port)
    b.start().wait_ready()
    good = fingerprints(b)[1]

    def await_stale(stale):
        wait_until(lambda: scrape(port).get("raa_clients_stale") == stale)
        wait_until(lambda: (member := b.status()["members"][0]).get("clients_fingerprint") == good
                   and member.get("clients_stale", False) == stale)
        wait_until(lambda: (f"{a.address} cannot use its --clients file" in b.client("status").out) == stale)

    for damage in keys.list.unlink, lambda: keys.list.write_text(key.line[:-9]):
        damage()
        await_stale(True)
        keys.list.write_text(key.line)
        await_stale(False)
