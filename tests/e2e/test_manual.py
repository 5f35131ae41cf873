"""Follows each section of docs/manual that has commands, on a fresh group, and compares the output.

RAA_REWRITE=1 runs them with the default settings, and writes their output into the pages.
"""
import pytest

from harness import BUILD, wait_until
from harness.pages import pages
from harness.site import Site, zone_far_from_midnight

LONG_JOBS = ["run-backup", "run-reindex", "run-server", "read-catalog"]
PROGRAMS = dict.fromkeys(LONG_JOBS, "exec sleep 600") | {"nightly-report": "echo the report is sent"}
SOURCES = {"python": "orders.py", "cpp": "orders.cpp", "c": "orders.c"}
SECTIONS = {heading: section for page in pages("docs/manual") for heading in page.headings(2)
            if (section := page.section(heading)).steps}


def a_program_is_written(site, section):
    site.run("alpha", f"cmake --install {BUILD} --prefix installed")
    site.run("alpha", "export PYTHONPATH=installed/lib/python3/dist-packages PYTHONDONTWRITEBYTECODE=1")
    site.run("alpha", "export LD_LIBRARY_PATH=$(dirname $(find installed -name pkgconfig))")
    site.run("alpha", "export PKG_CONFIG_PATH=$LD_LIBRARY_PATH/pkgconfig")
    [source] = section.blocks(*SOURCES)
    (site.lab.dir / "alpha" / SOURCES[source.language]).write_text(source.text)


def a_new_host_has_the_secret(site, _):
    site.run("alpha", "scp -p /etc/raa/secret root@delta:/etc/raa/")


def each_host_has_a_certificate(site, _):
    site.run("alpha", "openssl req -x509 -newkey ed25519 -nodes -subj /CN=raa -keyout tls.key -out tls.crt "
             "-addext subjectAltName=DNS:alpha,DNS:beta,DNS:gamma")
    for host in site.members:
        site.run(host, "install -o raa -m 600 ../alpha/tls.* /etc/raa/")
    site.run("web", "export CURL_CA_BUNDLE=../alpha/tls.crt")


def the_lease_comes_from_the_file(site, _):
    for host in site.members:
        site.run(host, "export RAA_LEASE=")


def a_job_hangs(site, _):
    site.in_background("beta", "raa lock backup run-backup")
    site.in_background("gamma", "raa lock backup run-backup")


def a_job_ran_elsewhere(site, _):
    for host in ["beta", "gamma"]:
        site.run(host, "raa once --per day report nightly-report")


def one_host_has_another_lease(site, _):
    site.run("beta", "export RAA_LEASE=")
    site.run("beta", "echo lease = 30s >>/etc/raa/raa.conf")


def two_hosts_are_lost(site, _):
    for host in ["beta", "gamma"]:
        site.run(host, "systemctl kill -s KILL raa")
    wait_until(lambda: sum(it["up"] for it in site.status()["members"]) == 1, "both to be missed")


def a_disk_is_full(site, _):
    site.run("beta", "cat /dev/zero >/var/lib/filler", exit_code=1)
    site.run("beta", "raa once --per day report nightly-report")
    wait_until(lambda: "disk_fault" in site.status()["members"][1], "alpha to hear of it")


# What a section takes for granted, beyond a running group.
SCENES = {"Python": a_program_is_written, "C++": a_program_is_written, "C": a_program_is_written,
          "Change the members": a_new_host_has_the_secret, "Choose the lease": the_lease_comes_from_the_file,
          "A lock is stuck": a_job_hangs, "A job did not run": a_job_ran_elsewhere,
          "A node will not start": one_host_has_another_lease, "A majority is lost": two_hosts_are_lost,
          "A disk is full": a_disk_is_full, "Turn the API on": each_host_has_a_certificate}


@pytest.fixture
def site(lab):
    lab.env |= {"TZ": zone_far_from_midnight(), "USER": "root", "no_proxy": "*"}
    return Site(lab, PROGRAMS)


@pytest.mark.parametrize("heading", SECTIONS)
def test_the_section_does_what_it_shows(site, heading):
    if heading != "Set up three hosts":
        site.set_up_group()
    if heading in SCENES:
        SCENES[heading](site, SECTIONS[heading])
    site.follow(SECTIONS[heading])
