"""Start a one-node Slurm on loopback, and hold sweeps that run through it against local ones.

Usage: check_slurm.py PROGRAM [--time-limit]

It needs root, and Debian's slurmctld, slurmd, slurm-client and munge. All that it starts and writes is its own, in a
temporary folder. --time-limit also waits for Slurm's own warning of a job's time limit, which takes minutes.
"""

import contextlib
import ipaddress
import json
import os
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
SHAKER = ROOT / "tests/frozen/run-format-1/deck.toml"
PATIENCE = 600
CONFIGURATION = """\
ClusterName=flexcone
SlurmctldHost={host}({address})
SlurmctldPort={ports[0]}
SlurmdPort={ports[1]}
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser=root
AuthType=auth/munge
AuthInfo=socket={folder}/munge.socket,cred_expire=5
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/spool
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
MailProg=/bin/true
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=sched_interval=1,batch_sched_delay=0
SlurmdParameters=config_overrides
NodeName={host} NodeAddr={address} CPUs=2
PartitionName=all Nodes=ALL Default=YES
"""


def require(holds: object, message: str) -> None:
    if not holds:
        sys.exit(f"check_slurm: {message}")


def call(*command: str | Path) -> str:
    done = subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE, check=False)
    require(done.returncode == 0, f"{command} ended with {done.returncode}:\n{done.stderr}")
    return done.stdout + done.stderr


def wait_for(what: str, holds: Callable[[], object]) -> None:
    deadline = time.monotonic() + PATIENCE
    while not holds():
        require(time.monotonic() < deadline, f"gave up waiting for {what}")
        time.sleep(0.1)


def wait_for_queue() -> None:
    wait_for("the queue to empty", lambda: not call("squeue", "--noheader"))


@contextlib.contextmanager
def daemon(folder: Path, name: str, *options: str) -> Iterator[None]:
    with (folder / f"{name}.log").open("w") as log:
        process = subprocess.Popen([f"/usr/sbin/{name}", *options], stdout=log, stderr=log)
    try:
        yield
    except BaseException:
        print(f"{name}:", *(folder / f"{name}.log").read_text().splitlines()[-15:], sep="\n  ", file=sys.stderr)
        raise
    finally:
        process.terminate()
        process.wait()


@contextlib.contextmanager
def cluster(folder: Path) -> Iterator[None]:
    # Slurm listens on the address that the machine's name has.
    host, address = socket.gethostname().split(".")[0], socket.gethostbyname(socket.gethostname())
    require(ipaddress.ip_address(address).is_loopback, f"give {host} a loopback address in /etc/hosts")
    with socket.create_server((address, 0)) as first, socket.create_server((address, 0)) as second:
        ports = [first.getsockname()[1], second.getsockname()[1]]
    (folder / "slurm.conf").write_text(CONFIGURATION.format(host=host, address=address, ports=ports, folder=folder))
    os.environ["SLURM_CONF"] = str(folder / "slurm.conf")
    folder.chmod(0o755)
    (folder / "munge.key-file").touch(0o600)
    (folder / "munge.key-file").write_bytes(os.urandom(128))
    files = [f"--{kind}={folder}/munge.{kind}" for kind in ("socket", "key-file", "pid-file", "seed-file")]
    with daemon(folder, "munged", "--foreground", *files):
        wait_for("munged", (folder / "munge.socket").exists)
        with daemon(folder, "slurmctld", "-D"), daemon(folder, "slurmd", "-D"):
            states = ["sinfo", "--noheader", "--format=%t"]
            wait_for("the node", lambda: subprocess.run(states, capture_output=True, check=False).stdout == b"idle\n")
            try:
                yield
            finally:
                call("scancel", "--me")
                wait_for_queue()


def require_same(ours: Path, local: Path) -> None:
    files = [path.relative_to(local) for kind in ("csv", "pvd", "vtu") for path in local.rglob(f"*.{kind}")]
    require(len(files) > 10, f"{local} has too few files")
    for file in files:
        require((ours / file).read_bytes() == (local / file).read_bytes(), f"{ours / file} differs from a local run's")


def check_example(program: Path, folder: Path) -> None:
    """The example gives the same files, in a folder whose name a shell or sbatch could take for more than a name."""
    inputs, out = ROOT / "inputs", folder / "l'essai é $(touch made) 100%A"
    sweep = [program, "sweep", inputs / "stiff-versus-soft.toml", "--table", inputs / "stiff-versus-soft.csv", "--out"]
    call(*map(str, sweep), folder / "local")
    call(*map(str, sweep), out, "--slurm", "--", "--time=10")
    wait_for_queue()
    require_same(out, folder / "local")
    require(len(list(out.glob("slurm/*.log"))) == 6 and not list(folder.rglob("made")), "the logs are not as named")
    require("0 to run" in call(*map(str, sweep), out, "--slurm"), "a finished sweep was submitted again")
    print("the example gives the same table, histories and frames through Slurm")


def check_requeue(program: Path, folder: Path, time_limit: bool) -> None:
    """An endless case is requeued in several ways, and is then given an end."""
    out = folder / "requeued"
    sweep = [str(program), "sweep", str(SHAKER), "--vary", "rate=20", "--set", "output.every=10", "--out"]
    limit = ["--time=3"] if time_limit else []
    submitted = call(*sweep, out, "--set", "time.end=1e6", "--slurm", "--", "--parsable", *limit)
    job, case = submitted.splitlines()[0] + "_0", out / "rate=20"

    def steps() -> int:
        return (case / "history.csv").read_bytes().count(b"\n") - 2 if (case / "history.csv").exists() else 0

    def resumptions() -> list[int]:
        return list(json.loads((case / "summary.json").read_text())["resumed_at"])

    def wait_for_return(count: int) -> None:
        wait_for("the job to come back", lambda: len(resumptions()) >= count)
        wait_for("further steps", lambda: steps() > resumptions()[-1])

    wait_for("the first steps", lambda: steps() > 0)
    if time_limit:
        wait_for_return(1)
    for way in (["scontrol", "requeue"], ["scancel", "--batch", "--signal=USR1"]):
        count = len(resumptions())
        call(*way, job)
        wait_for_return(count + 1)
    call("scancel", job)
    wait_for_queue()
    end = f"time.end={steps() + 10}e-2"
    call(*sweep, out, "--set", end, "--slurm")
    wait_for_queue()
    require(resumptions() == sorted({0, *resumptions()})[1:], f"a job started over: {resumptions()}")
    call(*sweep, folder / "unbroken", "--set", end)
    require_same(out, folder / "unbroken")
    print(f"a requeued job resumed after steps {resumptions()}, and gave the results of an unbroken run")


def main() -> None:
    program = Path(sys.argv[1]).resolve()
    with tempfile.TemporaryDirectory() as name, cluster(Path(name)):
        check_example(program, Path(name))
        check_requeue(program, Path(name), "--time-limit" in sys.argv)


if __name__ == "__main__":
    main()
